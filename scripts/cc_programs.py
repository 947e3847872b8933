"""The programs that `cc_figures.py` builds: their pinned sources, builds, tests and workloads.

Commands run in the source folder. `$DATA` is `scripts/`, and `$TEXT` a file of 400 kB of C.
"""

import hashlib
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    # A Debian source package with the SHA-256 of its upstream archive, or a crate with its version.
    source: str
    pin: str
    system: str
    build: str
    workload: str
    tests: str = ""
    # A C file to which the build after one edit adds a function.
    edited: str = ""

    @property
    def is_rust(self) -> bool:
        return self.system == "Cargo"


CMAKE = (
    "cmake -B out -DCMAKE_BUILD_TYPE=Release"
    " -DCMAKE_AR=/usr/bin/llvm-ar-22 -DCMAKE_RANLIB=/usr/bin/llvm-ranlib-22"
)
NAME_TO_PROGRAM = {
    "zlib": Program(
        "zlib",
        "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
        "configure",
        'CFLAGS="-O3 $CFLAGS" ./configure --static && make',
        "$RUN ./minigzip -9 <$TEXT >c.gz && $RUN ./minigzip -d <c.gz && cat c.gz",
        "make test",
        "deflate.c",
    ),
    "lua": Program(
        "lua5.4",
        "164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61",
        "make",
        # Its seed would otherwise depend on the time.
        "make posix CC=\"$CC $CFLAGS\" AR='llvm-ar-22 rc' RANLIB=true"
        " MYCFLAGS='-Dluai_makeseed\\(L\\)=0 -Dl_randomizePivot\\(\\)=0'",
        "$RUN src/lua $DATA/corpus/workload.lua",
        "make test",
        "src/lvm.c",
    ),
    "sqlite": Program(
        "sqlite3",
        "aaa776260ab4dc976db34aa7891819484c8676b5b2783123ebc6301e2ca5d655",
        "autotools",
        'CFLAGS="-O2 $CFLAGS" ./configure --disable-tcl --disable-shared && make sqlite3.c'
        " && $CC -O2 $CFLAGS -I. sqlite3.c test/speedtest1.c -o speedtest1 -lm",
        "$RUN ./speedtest1 --size 5 --verify :memory: | grep Verification",
        edited="src/func.c",
    ),
    "libwebp": Program(
        "libwebp",
        "7bf5a8a28cc69bcfa8cb214f2c3095703c6b73ac5fba4d5480c205331d9494df",
        "CMake",
        f"{CMAKE} && cmake --build out --target cwebp dwebp",
        "for how in '-q 80 -m 6' -lossless; do"
        " $RUN out/cwebp -quiet $how -resize 384 384 examples/test_ref.ppm -o t.webp"
        " && $RUN out/dwebp -quiet t.webp -ppm -o - && cat t.webp; done",
    ),
    "meshoptimizer": Program(
        "meshoptimizer",
        "881ea2cc687f1fef5ce70484e0ca6504e13856dd856677749f3763bc685956d3",
        "CMake",
        f"{CMAKE} && cmake --build out"
        " && $CXX -O2 $CFLAGS -Isrc $DATA/programs/mesh.cpp out/libmeshoptimizer.a -o mesh",
        "$RUN ./mesh",
    ),
    "jsoncpp": Program(
        "libjsoncpp",
        "f409856e5920c18d0c2fb85276e24ee607d2a09b5e7d5f0a371368903c275da2",
        "Meson",
        "AR=llvm-ar-22 meson setup out --buildtype=release --default-library=static"
        " && ninja -C out libjsoncpp.a"
        " && $CXX -O2 $CFLAGS -Iinclude $DATA/programs/json.cpp out/libjsoncpp.a -o json",
        "$RUN ./json",
        "meson test -C out unittest_jsoncpp_test",
    ),
    "bzip2": Program(
        "bzip2",
        "ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269",
        "make",
        # Debian 12's Valgrind cannot read DWARF 5.
        'make bzip2 CC="$CC $CFLAGS" CFLAGS="-O2 -gdwarf-4" AR=llvm-ar-22 RANLIB=true',
        "$RUN ./bzip2 -9 <$TEXT >c.bz2 && $RUN ./bzip2 -d <c.bz2 && cat c.bz2",
        "make test",
    ),
    "zopfli": Program(
        "zopfli",
        "0.8.4",
        "Cargo",
        "$CARGO build --release --locked",
        "head -c 40000 $TEXT >text && $RUN target/release/zopfli text && cat text.gz",
        "$CARGO test --release --locked --lib",
    ),
    "pulldown-cmark": Program(
        "pulldown-cmark",
        "0.13.6",
        "Cargo",
        "$CARGO build --release --locked",
        "for turn in $(seq 400); do cat README.md; done >long.md"
        " && $RUN target/release/pulldown-cmark -TFS <long.md",
    ),
}


def fetch(program: Program, folder: Path) -> None:
    """Unpacks its source as `folder`, unless that exists."""
    if folder.exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        source = (fetch_crate if program.is_rust else fetch_package)(program, Path(scratch))
        shutil.copytree(source, folder)


def fetch_crate(program: Program, scratch: Path) -> Path:
    manifest = (
        '[package]\nname = "x"\nedition = "2024"\n[lib]\npath = "Cargo.toml"\n[dependencies]\n'
    )
    (scratch / "Cargo.toml").write_text(f'{manifest}{program.source} = "={program.pin}"\n')
    subprocess.run(["cargo", "vendor", "--quiet"], cwd=scratch, check=True, capture_output=True)
    return scratch / "vendor" / program.source


def fetch_package(program: Program, scratch: Path) -> Path:
    """From the machine's own Debian mirror, without changing its lists."""
    (scratch / "lists/partial").mkdir(parents=True)
    sources = Path("/etc/apt/sources.list.d/debian.sources").read_text()
    (scratch / "only.sources").write_text(re.sub(r"(?m)^Types:.*", "Types: deb-src", sources))
    places = {"Etc::SourceParts": scratch, "State::Lists": scratch / "lists", "Cache": scratch}
    apt = ["apt-get", "-qq", *(f"-oDir::{name}={path}" for name, path in places.items())]
    for command in (["update"], ["source", "--download-only", f"{program.source}/bookworm"]):
        subprocess.run([*apt, *command], cwd=scratch, check=True, capture_output=True)
    for archive in scratch.glob("*.orig.tar.*"):
        if hashlib.sha256(archive.read_bytes()).hexdigest() == program.pin:
            shutil.unpack_archive(archive, scratch / "source")
            return next((scratch / "source").iterdir())
    raise SystemExit(f"{program.source}: Debian 12 has no archive with the hash {program.pin}")
