# shellcheck shell=bash
# A public key, and for apt a source that is commented out. The other package cases link to this file.
cat >key.asc <<'KEY'
-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEay6xzBYJKwYBBAHaRw8BAQdAJ0BkiAj6ygkFgFx68KbPzeVE+1KUYdcTfla8
pvSemSi0DHJvbGxwbGF5IGxhYoiQBBMWCAA4FiEE5ti3GDi71BWqbTWGcwpli5Ne
Ib4FAmsuscwCGwMFCwkIBwIGFQoJCAsCBBYCAwECHgECF4AACgkQcwpli5NeIb6z
MAD/R9D/rQ1IhxdV+p9mWMiLrQzjs5DRFE+AlG+9jNa/y0YBALmiX+/ZYu1BP6HJ
FmSKPMzLUIKOXykYui7Hae+liWAF
=x4sN
-----END PGP PUBLIC KEY BLOCK-----
KEY
[[ ! -d /etc/apt ]] ||
  printf '%s\n' '# kept' '#deb http://old.test/debian stable main' >/etc/apt/sources.list.d/old.list
