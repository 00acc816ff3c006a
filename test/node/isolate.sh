#!/usr/bin/env bash
# Furnishes the node's new namespaces, then runs its arguments in them. A kubelet expects to own its machine, so
# all that it could change outside is made read-only or replaced first.
set -euo pipefail

if [[ $PPID != 1 || -z ${NODE_FOLDER:-} ]]; then
  echo 'This would change the mounts of the machine. Use "npm run test:node".' >&2
  exit 1
fi

# Shows a file with this content in place of another.
cover() {
  local file
  file=$(mktemp -p "$NODE_FOLDER")
  echo "$2" >"$file"
  mount --bind -o ro "$file" "$1"
}

hostname node

# These become mounts of their own, and so stay writable when the root does not.
mount --bind "$NODE_FOLDER" "$NODE_FOLDER"
mount --bind "$PWD" "$PWD"
cd "$PWD"
for folder in /run /var/lib /var/log; do
  mount --bind "$(mktemp -d -p "$NODE_FOLDER")" "$folder"
done
# PostgreSQL keeps its data here, and does not run as root.
chmod 755 /var/lib
cover /etc/hosts '127.0.0.1 localhost node'
cover /etc/resolv.conf 'nameserver 127.0.0.1'
mount --bind /dev/null /dev/kmsg

# Of the kernel's settings, only the network's belong to a namespace. The kubelet would write these six unless
# it reads its own values there.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/vm/panic_on_oom 0

# Mounted afresh inside a cgroup namespace, a hierarchy shows only the node's own part of it.
umount --recursive /sys
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for hierarchy in $(cut -d: -f2 /proc/self/cgroup); do
  mount --mkdir -t cgroup -o "${hierarchy/#name=/none,name=}" cgroup "/sys/fs/cgroup/${hierarchy#name=}"
done
mount --mkdir -t cgroup2 cgroup2 /sys/fs/cgroup/unified

mount -o remount,bind,ro /

if [[ -w /etc || -w /proc/sys/kernel/pid_max || -n $(find /sys/fs/cgroup -mindepth 2 -type d) ]]; then
  echo 'The node is not isolated from this machine, so it will not start.' >&2
  exit 1
fi

# No link leads out. The API server answers on the address of the "kubernetes" Service, so no kube-proxy is needed.
ip link set lo up
ip address add 10.96.0.1/32 dev lo
ip link add pods address 02:00:0a:f4:00:01 up type bridge
ip address add 10.244.0.1/24 dev pods

exec "$@"
