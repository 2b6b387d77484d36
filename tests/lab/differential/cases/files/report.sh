#!/bin/sh
printf '<%s>' "$PWD" "$@" >>/srv/report
echo "$# arguments" >/srv/counted
exit "${STATUS:-0}"
