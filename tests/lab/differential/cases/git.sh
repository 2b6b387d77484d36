# shellcheck shell=bash
git config --global user.name Lab
git config --global user.email lab@example.invalid
git config --global protocol.file.allow always
export GIT_AUTHOR_DATE='2020-01-01 00:00 +0000' GIT_COMMITTER_DATE='2020-01-01 00:00 +0000'
commit() {
  echo "$2" >"$1/file"
  git -C "$1" add file
  git -C "$1" commit -qm "$2"
}
git init -qb main /opt/part
commit /opt/part part
git init -qb main /opt/origin
commit /opt/origin one
git -C /opt/origin tag -am first v1
git -C /opt/origin checkout -qb topic
commit /opt/origin topic
git -C /opt/origin checkout -q main
for name in behind edited switched held; do git clone -q /opt/origin "$name"; done
git -C /opt/origin submodule -q add /opt/part part
commit /opt/origin two
echo edit >edited/file
