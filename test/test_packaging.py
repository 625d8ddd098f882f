"""Follows docs/install.md from a clone, through a tarball, to a .deb and to installed prefixes."""

import os
import platform
import re
import shutil

import pytest

from harness import ROOT, require, require_patcher, unavailable

pytestmark = pytest.mark.packaging

BUILD_TIMEOUT_S = 900
RECIPES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
HOT_SPOT = re.compile(r"20,?000 .* find_entry")


@pytest.fixture(scope="module")
def release(module_work):
    """An unpacked `meson dist` tarball of the last commit, in which the .deb has been built."""
    work = module_work
    require("dh_builddeb")
    if work.run(require("git"), "ls-remote", ROOT, status=None).returncode != 0:
        unavailable("this is not a git checkout")
    work.run("git", "clone", ROOT.as_uri(), "clone")
    work.run("meson", "setup", "dist", "clone")
    work.run("meson", "dist", "-C", "dist", "--no-tests", "--formats=gztar")
    shutil.unpack_archive(next((work / "dist/meson-dist").glob("*.tar.gz")), work.folder)
    shutil.rmtree(work / "clone")
    [source] = work.folder.glob("ftrace-*")
    work.run(source / "packaging/build-deb", timeout=BUILD_TIMEOUT_S)
    return source


def reconfigure(work, release, *options):
    """Reuses the objects that were compiled for the .deb."""
    work.run(release / "packaging/build", "build-deb", *options, timeout=BUILD_TIMEOUT_S)
    return release / "build-deb"


@pytest.fixture(scope="module")
def prefix(module_work, release):
    folder = module_work / "prefix"
    build = reconfigure(module_work, release, f"--prefix={folder}", "--libdir=lib")
    module_work.run("meson", "install", "-C", build)
    return folder


@pytest.fixture
def project(work):
    shutil.copytree(ROOT / "examples", work.folder, dirs_exist_ok=True)
    return work


def run_installed(project, prefix):
    project.compile(project / "words.c")
    return project.run(prefix / "bin/ftrace-analyze", "--run", "--tree", "--", "./app").stdout


def test_the_debian_package(project, release):
    [package] = release.glob("build-deb/*.deb")
    project.run("dpkg-deb", "--raw-extract", package, "root")
    usr = project / "root/usr"
    assert HOT_SPOT.search(run_installed(project, usr))
    for pattern in ["include/ftrace.h", "lib*/**/libftrace.a", "lib*/**/pkgconfig/ftrace.pc",
                    "share/man/man1/ftrace-analyze.1.gz", "share/bash-completion/completions/*"]:
        assert list(usr.glob(pattern)), pattern
    depends = project.run("dpkg-deb", "--field", package, "Depends").stdout
    assert "liblz4" in depends and "binutils" not in depends
    if platform.machine() == "x86_64":
        assert "zydis" in project.run("dpkg-deb", "--field", package, "Recommends").stdout
        assert "zydis" not in depends
        project.compile(project / "words.c", "-fno-inline", instrument=False)
        patched = project.run(usr / "bin/ftrace-analyze", "--run", "--patch", "--tree", "./app")
        assert HOT_SPOT.search(patched.stdout)
    assert "ldconfig" in (project / "root/DEBIAN/triggers").read_text()


def test_a_moved_prefix_finds_its_own_shim(project, prefix):
    moved = shutil.copytree(prefix, project / "moved", symlinks=True)
    preloaded = project.run(moved / "bin/ftrace-analyze", "--run", "--", "printenv", "LD_PRELOAD",
                            status=None).stdout
    assert preloaded.startswith(str(moved))
    assert HOT_SPOT.search(run_installed(project, moved))


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.split()[0])
def test_recipe(project, prefix, recipe):
    require(recipe.split()[0])
    if "--patch" in recipe:
        require_patcher()
    run = project.run("sh", "-ec", recipe, PATH=f"{prefix}/bin:{os.environ['PATH']}",
                      PKG_CONFIG_PATH=prefix / "lib/pkgconfig", LD_LIBRARY_PATH=prefix / "lib")
    assert HOT_SPOT.search(run.stdout)


def test_the_default_prefix_needs_no_paths(project, release):
    """Installs in a private view of the system, with /usr/local empty and /etc overlaid."""
    build = reconfigure(project, release, "--prefix=/usr/local")
    project.compile(project / "words.c")
    mounts = """
        for folder in /usr/local/bin /usr/local/include /usr/local/lib /usr/local/share \\
                /var/cache/ldconfig layers; do mount -t tmpfs tmpfs $folder; done
        mkdir layers/upper layers/work
        mount -t overlay -o lowerdir=/etc,upperdir=layers/upper,workdir=layers/work overlay /etc"""
    script = f"""
        meson install -C {build} --no-rebuild
        LD_PRELOAD=libftrace.so ./app && ftrace-analyze trace.bin --tree"""
    (project / "layers").mkdir()
    run = project.run_with_mounts(mounts, script, PATH="/usr/local/bin:/usr/bin:/bin")
    assert HOT_SPOT.search(run.stdout)
