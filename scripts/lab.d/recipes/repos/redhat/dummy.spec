Name: %{lab_name}
Version: %{lab_version}
Release: 1
Summary: A tiny package for the rollplay lab
License: Apache-2.0
AutoReqProv: no
%if "%{lab_requires}" != ""
Requires: %{lab_requires}
%endif

%description
Its one program prints the package's version.

%install
mkdir -p %{buildroot}
cp -a %{lab_root}/. %{buildroot}

%files
/usr/bin/%{name}
%config(noreplace) /etc/%{name}.conf
