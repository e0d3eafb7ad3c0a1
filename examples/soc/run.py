"""Secure boot on a simulated RISC-V SoC: `python run.py FOLDER`, or `make soc`.

Needs Verilator 5, openssl and the PyPI package pythondata-cpu-picorv32.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pythondata_cpu_picorv32
from asn1crypto.algos import DSASignature

import curvesmith

HERE = Path(__file__).resolve().parent
ZIG = [sys.executable, "-m", "ziglang"]
IMAGE_ADDRESS = 0x10000  # As in board.h.
HEADER_BYTES = 4 + 64  # The size, then r and s.


def run(folder: Path, *command: str | Path) -> bytes:
    result = subprocess.run(command, cwd=folder, capture_output=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


def compile_firmware(folder: Path, name: str, address: int, *sources: str | Path) -> bytes:
    (folder / f"{name}.ld").write_text(f"START = {address};\n{(HERE / 'firmware.ld').read_text()}")
    target = ["-target", "riscv32-freestanding", "-mcpu=generic_rv32+m", "-nostdlib"]
    options = ["-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-I.", "-Icore/driver"]
    link = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-T", f"{name}.ld"]
    run(folder, *ZIG, "cc", *target, *options, *link, HERE / f"{name}.c", *sources, "-o", name)
    run(folder, *ZIG, "objcopy", "-O", "binary", name, f"{name}.bin")
    return (folder / f"{name}.bin").read_bytes()


def signed_image(folder: Path) -> bytes:
    """Make a throw-away key, sign the application, and leave the public key for the boot code."""
    code = compile_firmware(folder, "application", IMAGE_ADDRESS + HEADER_BYTES)
    run(folder, "openssl", *"ecparam -name prime256v1 -genkey -noout -out demo-key.pem".split())
    public = run(folder, "openssl", *"pkey -in demo-key.pem -pubout -outform DER".split())
    (folder / "public_key.inc").write_text(", ".join(map(hex, public[-65:])) + "\n")
    der = run(folder, "openssl", *"dgst -sha256 -sign demo-key.pem application.bin".split())
    signature = b"".join(number.to_bytes(32) for number in DSASignature.load(der).native.values())
    return len(code).to_bytes(4, "little") + signature + code


def build_soc(folder: Path, rtl: list[str]) -> None:
    processor = Path(pythondata_cpu_picorv32.data_location) / "picorv32.v"
    options = ["--binary", "-j", "0", "--timescale", "1ns/1ps", "-Wno-lint", "-Wno-fatal"]
    sources = [HERE / "soc_tb.v", HERE / "soc.v", *rtl, processor]
    run(folder, "verilator", *options, "--top-module", "soc_tb", *sources)


def power_up(folder: Path, boot: bytes, image: bytes) -> str:
    memory = boot.ljust(IMAGE_ADDRESS, b"\0") + image
    words = (int.from_bytes(memory[at : at + 4], "little") for at in range(0, len(memory), 4))
    (folder / "memory.hex").write_text("".join(f"{word:08x}\n" for word in words))
    lines = run(folder, "obj_dir/Vsoc_tb", "+memory=memory.hex").decode().splitlines()
    return "".join(f"  {line}\n" for line in lines if not line.startswith("- "))


def main(folder: Path) -> int:
    for program in ("verilator", "openssl"):
        if not shutil.which(program):
            sys.exit(f"this example needs {program} on PATH")
    print("generating the core", flush=True)
    core = curvesmith.generate("compact", "P-256", output=folder / "core", bus="wishbone")
    rtl, driver = ([f"core/{path}" for path in core[part]] for part in ("rtl", "driver"))

    print("building the firmware and the SoC", flush=True)
    image = signed_image(folder)
    boot = compile_firmware(folder, "boot", 0, HERE / "sha256.c", *driver)
    build_soc(folder, rtl)

    genuine = power_up(folder, boot, image)
    print(f"the image that openssl signed:\n{genuine}", end="")
    tampered = power_up(folder, boot, image[:-4] + bytes([image[-4] ^ 1]) + image[-3:])
    print(f"the same with one bit flipped:\n{tampered}", end="")
    is_right = "running" in genuine and "rejected" in tampered and "application" not in tampered
    print("PASS" if is_right else "FAIL")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/soc")))
