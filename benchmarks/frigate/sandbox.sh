#!/bin/bash
# Runs a command the way Frigate's container would, inside namespaces made by the caller:
# loopback only, and a root of its own with /config and /opt/frigate from FOLDER.
# Usage: unshare --map-root-user --net --mount --pid --kill-child sandbox.sh FOLDER COMMAND...
set -euo pipefail
folder=$1 root=$1/root
shift

mkdir -p "$root"
mount -t tmpfs tmpfs "$root"
mkdir "$root/opt"
for path in /* /opt/*; do
    case $path in /config | /media | /opt | /opt/frigate | /proc | /tmp) continue ;; esac
    if [ -L "$path" ]; then
        cp -P "$path" "$root$path"
    elif [ -d "$path" ]; then
        mkdir "$root$path"
        mount --rbind "$path" "$root$path"
    fi
done
mkdir -p "$root"/{config,media/frigate,opt/frigate,proc,tmp/cache}
mount -t proc proc "$root/proc"
mount -t tmpfs -o size=1g tmpfs "$root/dev/shm"
mount --bind "$folder/config" "$root/config"
mount --bind "$folder/app" "$root/opt/frigate"
cp "$folder"/app/*labelmap.txt "$root"

while IFS=$'\t' read -r source target; do
    if [ -d "$source" ]; then mkdir -p "$root$target"; else touch "$root$target"; fi
    mount --bind -o ro "$source" "$root$target"
done <"$folder/mounts.tsv"

ip link set lo up
exec chroot "$root" env --chdir=/opt/frigate "$@"
