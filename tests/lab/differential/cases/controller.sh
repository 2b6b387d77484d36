# shellcheck shell=bash
touch once twice
