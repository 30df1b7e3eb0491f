# Configure in bad conditions. Each ends in a correct build or in a clear error.
configure_least() { ./configure --isa=scalar --ops=add CFLAGS=-O0 "$@"; }

# Of one configuration throughout: a mixture would not compile.
is_whole() { ninja -C "$1" tw-check && "$1/tw-check" --filter='*/lengths'; }

# Permissions do not hold root back.
as_a_user() { if [ "$(id -u)" = 0 ]; then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi; }

builds_from_a_read_only_tree() {
    tree=$work/read-only folder="$work/writable/\$x 'caf$(printf '\303\251')' #1"
    mkdir "$tree" "$work/writable" && cp -R LICENSE README.md CHANGELOG.md configure gen templates runtime tests docs examples "$tree" &&
        chmod -R a+rX,a-w "$tree" && chmod a+x "$work" && chmod a+rwx "$work/writable" && cd "$work/writable" || return 1
    trap 'chmod -R u+w "$tree"' EXIT
    as_a_user "$tree/configure" --isa=scalar --ops=add 2>&1 | grep 'cannot write in .*/out/host; name another folder with --builddir' &&
        as_a_user "$tree/configure" --isa=scalar --ops=add --types=f32 CFLAGS=-O0 --builddir="$folder" --prefix="$folder/usr" &&
        as_a_user ninja -C "$folder" test bundle install && as_a_user ninja -C "$folder" install &&
        as_a_user "$folder/usr/bin/tilewright" --isa=scalar --ops=add --types=f32 --output="$folder/again" && diff -r "$folder/bundle" "$folder/again"
}

survives_a_full_disk() {
    configure_least --types=f32 --builddir="$work/hard" && find "$work/hard" -type f -exec cksum {} + | sort >"$work/before" &&
        ln -s /dev/full "$work/hard/build.ninja.tilewright-partial" && ! configure_least --types=s8 --builddir="$work/hard" 2>"$work/said" &&
        grep -x "configure: cannot write $work/hard/build.ninja: No space left on device" "$work/said" &&
        find "$work/hard" ! -type d -exec cksum {} + | sort | diff "$work/before" -
}

survives_being_killed() { # AT_WHICH_RENAME
    configure_least --types=f32 --builddir="$work/hard" && is_whole "$work/hard" || return 1
    LUA_INIT="local rename, left = os.rename, $1
        os.rename = function(from, to)
            left = from ~= to and left - 1 or left
            if left == 0 then os.execute('kill -9 \$PPID') end
            return rename(from, to)
        end" \
        ./configure --isa=scalar --ops=add --types=s8 --builddir="$work/hard"
    [ $? = 137 ] && [ -L "$work/hard/.configuring" ] && is_whole "$work/hard"
}

two_at_once() {
    ln -s $$ "$work/hard/.configuring" && configure_least --builddir="$work/hard" 2>&1 | grep "process $$ is writing there" &&
        rm "$work/hard/.configuring" || return 1
    for round in 1 2 3 4; do
        for type in f32 s8 f64; do configure_least --types=$type --builddir="$work/hard" >/dev/null & done
        wait
        grep -rho 'generation 0x[0-9a-f]*' "$work/hard/include" "$work/hard/generated" --exclude=cores.c | sort -u | awk 'END { print "generations:", NR }'
    done >"$work/said" 2>&1
    ! grep -v -e 'is writing there; wait for it$' -e '^generations: 1$' "$work/said" && is_whole "$work/hard"
}

check 'fault injection: a read-only tree, and an awkward folder' builds_from_a_read_only_tree
check 'fault injection: a full disk' survives_a_full_disk
for rename in 3 ${full:+1 6}; do
    check "fault injection: killed at rename $rename" survives_being_killed "$rename"
done
check 'fault injection: two configures at once' two_at_once
