# shellcheck shell=bash disable=SC2034 # The keeper and the files that it reads use these.
# The options of scripts/lab.

read_options() {
  local kinds=package kind_names='package|tarball|kubeadm|container|quadlet|debian'
  count=3 family=redhat etcd='' master='' addresses='' needs_registry='' needs_kubelet='' needs_layers=''
  MEMBERS='' ON_DISK='' SCHEME=https KUBELETS='' SETTINGS=()
  while (($#)); do
    case $1 in
      --hosts | --addresses | --family | --etcd | --kind | --setting | --members | --kubernetes)
        (($# > 1)) || die "$1 needs a value"
        ;;&
      --hosts) count=$2 && shift ;;
      --addresses) addresses=$2 && shift ;;
      --family) family=$2 && shift ;;
      --etcd) etcd=$2 && shift ;;
      --kind) kinds=$2 && shift ;;
      --setting)
        [[ $2 =~ ^[a-z][a-z0-9-]*= && $2 != *$'\n'* ]] || die "--setting takes a flag and its value, such as snapshot-count=100, not $2"
        SETTINGS+=("$2") && shift
        ;;
      --members) MEMBERS=$2 && shift ;;
      --kubernetes) master=$2 && shift ;;
      --kubelets) KUBELETS=yes ;;
      --disk) ON_DISK=yes ;;
      --registry) needs_registry=yes ;;
      --plain) SCHEME=http ;;
      *) die "unknown option $1; see scripts/lab --help" ;;
    esac
    shift
  done
  MEMBERS=${MEMBERS:-$count}
  [[ $count =~ ^[1-9][0-9]?$ ]] || die "--hosts takes a number from 1 to 99, not $count"
  [[ $MEMBERS =~ ^[1-9][0-9]?$ && $MEMBERS -le $count ]] || die "--members takes a number from 1 to $count, not $MEMBERS"
  [[ $family =~ ^((redhat|debian|python)(,|$))+$ ]] || die "--family takes redhat, debian, python or a list of them, not $family"
  [[ $kinds =~ ^(($kind_names)(,|$))+$ ]] || die "--kind takes ${kind_names//|/, } or a list of them, not $kinds"
  [[ $addresses =~ ^([1-9][0-9]{0,3})?$ && $addresses -le $((count * 250)) ]] || die "--addresses takes up to 250 for each host, not $addresses"
  [[ $etcd || ${#SETTINGS[@]} == 0 ]] || die "--setting needs --etcd"
  [[ $kinds != *kubeadm* || $SCHEME == https ]] || die "kubeadm makes no member without TLS; leave out --plain"
  if [[ $master ]]; then
    [[ $master =~ ^[1-9][0-9]?$ && $master -le $count ]] || die "--kubernetes takes a number from 1 to $count, not $master"
    [[ $etcd && $SCHEME == https ]] || die "--kubernetes needs --etcd, without --plain"
  fi

  IFS=, read -ra KINDS <<<"$kinds"
  [[ -z $KUBELETS && $kinds != *kubeadm* ]] || needs_kubelet=yes
  [[ -z $needs_kubelet && $kinds != *@(debian|quadlet)* ]] || needs_layers=yes
  [[ -z $needs_kubelet && $kinds != *@(container|quadlet)* ]] || needs_registry=yes
}

# Sets $VERSION to the one that --etcd means. The lab's own come before those of $ROLLPLAY_LAB_RELEASES.
choose_version() {
  local pattern="^${etcd//./\\.}(\.|$)" kind
  [[ $etcd ]] || return 0
  VERSION=$(grep -E "$pattern" "$REPOS/versions" | tail -1) || VERSION=$(grep -E "$pattern" "$RELEASES/versions" | tail -1) ||
    die "there is no etcd $etcd, only $(paste -sd' ' "$RELEASES/versions"); 3.1 to 3.3 need micromamba, and others" \
      "a directory of release tarballs in ROLLPLAY_LAB_RELEASES"
  for kind in "${KINDS[@]:0:MEMBERS}"; do
    case $kind in
      package | container) grep -qxF "$VERSION" "$REPOS/versions" || die "the kind $kind needs a package, and etcd $VERSION has none" ;;
      debian) [[ $VERSION == @(3.4.23|3.5.16) ]] || die "Debian has etcd 3.4.23 and 3.5.16, not $VERSION" ;;
      kubeadm) [[ $VERSION != 3.[0-3].* ]] || die "kubeadm's flags need etcd 3.4 or later, not $VERSION" ;;
    esac
  done
}
