# shellcheck shell=sh
ipset create peers hash:ip
