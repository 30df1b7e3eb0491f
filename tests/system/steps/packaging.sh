# The routes into another project, each from a copy of its example, and all from the source tarball.
sources=$work/sources staged=$work/staged prefix="/opt/caf$(printf '\303\251') x"
installed=$staged$prefix

unpacks() {
    configure_and_build dist dist --isa=scalar --ops=add && cp "$work"/dist/*.tar.gz "$work/first.tar.gz" && ninja -C "$work/dist" dist &&
        cmp "$work"/dist/*.tar.gz "$work/first.tar.gz" && mkdir "$sources" && tar -xzf "$work/first.tar.gz" -C "$sources" --strip-components=1 &&
        cp -R "$sources/examples" "$work/examples" || return 1
    [ ! -e .git ] || git ls-files | while read -r file; do [ ! -e "$file" ] || [ -e "$sources/$file" ] || { echo "$file is missing" && exit 1; }; done
}

ships_only_its_own() {
    echo secret >"$sources/docs/notes.txt" && mkdir "$work/repacked" && (cd "$work/repacked" && "$sources/gen/package/dist" "$sources" copy) &&
        rm "$sources/docs/notes.txt" && tar -tzf "$work/repacked/copy.tar.gz" >"$work/shipped" && grep docs/api.md "$work/shipped" && ! grep notes.txt "$work/shipped"
}

uninstalls() {
    echo mine >"$installed/include/mine.h" && echo mine >"$installed/share/tilewright/mine.lua" && cd "$sources" &&
        ./configure --prefix="$prefix" --isa=scalar --ops=add && DESTDIR=$staged ninja uninstall && rm -r out && cd "$installed" &&
        [ "$(find . ! -type d | sort | xargs)" = './include/mine.h ./share/tilewright/mine.lua' ]
}

builds_and_installs() {
    cd "$sources" && if [ -n "$full" ]; then set --; else set -- --isa=scalar --ops=matmul --types=s8,u8,f32 CFLAGS=-O1; fi &&
        ./configure --prefix="$prefix" "$@" && ninja test && mkdir -p "$installed/include" && echo "TI's" >"$installed/include/mmalib.h" &&
        DESTDIR=$staged ninja install 2>&1 | grep "mmalib.h is not Tilewright's" && rm "$installed/include/mmalib.h" &&
        echo secret >docs/notes.txt && DESTDIR=$staged ninja install && rm -r out docs/notes.txt && ! grep -rx secret "$installed" &&
        ! grep -rlF -e "$work" "$installed/include" "$installed/lib/cmake" "$installed/lib/pkgconfig" "$installed/share" &&
        readelf -d "$installed/lib/libtilewright.so" | grep 'soname: .libtilewright.so.1.$'
}

pkg_config_finds_it() {
    flags=$(PKG_CONFIG_PATH=$installed/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$staged pkg-config --cflags --libs "tilewright = $(./configure --version | cut -d ' ' -f 2)") &&
        LD_LIBRARY_PATH=$installed/lib && export LD_LIBRARY_PATH && eval "readme_program_prints_its_product $flags"
}

has_help_and_a_manual() {
    "$installed/bin/tilewright" --help >"$work/help" && MANWIDTH=200 LC_ALL=C man --warnings -l "$installed/share/man/man1/tilewright.1" >"$work/manual" 2>"$work/warnings" &&
        [ ! -s "$work/warnings" ] && grep -q -e --namespace "$work/help" || return 1
    grep -o '^   --[a-z-]*' "$work/help" | while read -r option; do grep -e "^ *$option" "$work/manual" || exit 1; done
}

prints_its_answer() { "$1" | grep -x '(1, 2, 3) moves to (8, 21, 33); the layer gives 6.5 and 0'; }

cmake_finds_it() {
    cmake -Werror=dev -G Ninja -S "$work/examples/find_package" -B "$work/found" -DCMAKE_PREFIX_PATH="$installed" && cmake --build "$work/found" &&
        "$work/found/int8_layers" && prints_its_answer "$work/found/ordered"
}

make_uses_a_bundle() {
    cd "$work/examples/vendored" && PATH=$installed/bin:$PATH make update && make LUA=false TILEWRIGHT=false && prints_its_answer ./ordered
}

cmake_fetches_it() {
    git -C "$sources" init -q -b main && git -C "$sources" add . && git -C "$sources" -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm Sources &&
        cmake -Werror=dev -S "$work/examples/fetch_content" -B "$work/fetched" -DTILEWRIGHT_URL="file://$sources" && cmake --build "$work/fetched" &&
        prints_its_answer "$work/fetched/ordered" && "$work/fetched/stripes" | grep '^vertical 0.98' && cmake --build "$work/fetched" >"$work/said" && ! grep Generating "$work/said" &&
        sed -i 's/, "relu"//' "$work/examples/kernels.lua" && cmake --build "$work/fetched" && "$work/fetched/ordered" | grep 'gives 6.5 and -6.5$'
}

cmake_takes_the_parents_options() {
    mkdir "$work/parent" && printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(Parent C)' 'set(TILEWRIGHT_OPTIONS --ops=add --isa=scalar)' \
        "add_subdirectory(\"$sources/gen/package\" tilewright)" >"$work/parent/CMakeLists.txt" &&
        cmake -G Ninja -S "$work/parent" -B "$work/parent/build" -DCMAKE_C_FLAGS=-ffast-math -DCMAKE_BUILD_TYPE=Debug &&
        ninja -v -C "$work/parent/build" tilewright >"$work/said" && grep -e '--ops=add --isa=scalar' "$work/said" && grep -e '-O2.* -c ' "$work/said"
}

if check 'dist: the same tarball twice, with every file' unpacks; then
    check "dist: leaves out files that are not the project's" ships_only_its_own
    if check 'dist: builds, passes and installs by itself' builds_and_installs; then
        have pkg-config pkg-config && check 'installed: pkg-config' pkg_config_finds_it
        have 'the manual' man && check 'installed: --help and the manual' has_help_and_a_manual
        have find_package cmake && check 'installed: find_package' cmake_finds_it
        have make make && check 'installed: a Makefile with a vendored bundle' make_uses_a_bundle
        check 'uninstall: removes what was installed, and nothing else' uninstalls
    fi
    have 'as a subproject' cmake && check "as a subproject: takes the parent's options and flags" cmake_takes_the_parents_options
    have FetchContent cmake git make && check 'FetchContent: generates, and again when the spec changes' cmake_fetches_it
fi
