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

# For checkouts.yml: a submodule that has moved on, a ref that is no branch, and a signed commit.
commit /opt/part newer
git -C /opt/part branch master
git init -qb main /opt/signed
commit /opt/signed first
git -C /opt/signed checkout -q --detach
commit /opt/signed review
git -C /opt/signed update-ref refs/review/1 HEAD
git -C /opt/signed checkout -q main
gpg --quiet --batch --passphrase '' --quick-generate-key lab@example.invalid ed25519 2>/dev/null
git -C /opt/signed commit -q --allow-empty -m signed -Slab@example.invalid
gpg --list-keys --with-colons 2>/dev/null | awk -F: '/^fpr/ {print $10}' >/opt/fingerprint

# A git that leaves a trace, and a key with which the host may log in to itself.
printf '%s\n' '#!/bin/sh' 'touch /srv/wrapped' 'exec git "$@"' >/opt/git
chmod +x /opt/git
ssh-keygen -q -t ed25519 -N '' -f /opt/key
cat /opt/key.pub >>/root/.ssh/authorized_keys
