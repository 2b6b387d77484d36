Name: etcd
Version: %{lab_version}
Release: 1
Summary: etcd, packed for the rollplay lab
License: Apache-2.0
AutoReqProv: no
# The hosts' RPM database starts empty, so nothing else provides the scriptlets' interpreter.
Provides: /bin/sh

%description
Like Red Hat's package, this neither starts nor restarts the service.

%install
mkdir -p %{buildroot}
cp -a %{lab_root}/. %{buildroot}

%pre
getent passwd etcd >/dev/null || useradd --system --home-dir /var/lib/etcd --shell /usr/sbin/nologin etcd

%post
install -d -o etcd -g etcd /var/lib/etcd
systemctl daemon-reload

%preun
[ "$1" != 0 ] || systemctl --quiet disable --now etcd.service || true

%files
/usr/bin/etcd*
/usr/lib/systemd/system/etcd.service
%dir /etc/etcd
%config(noreplace) /etc/etcd/etcd.conf
