#!/usr/bin/env bash
# Install or upgrade leafstation as a service, from this checkout. It is safe to run again.
#   sudo deploy/install.sh              install or upgrade
#   sudo AIR_SENSOR=bme280 deploy/install.sh    the same, with another air sensor than an SHT4x
#   sudo deploy/install.sh upgrade --no-way-back    upgrade a station that cannot be backed up
#   sudo deploy/install.sh rollback     go back to the release before, with its settings and record
#   sudo deploy/install.sh uninstall    remove the program; the config and the data stay
set -euo pipefail

SOURCE=$(cd "$(dirname "$0")/.." && pwd)
PREFIX=/opt/leafstation
CONFIG=/etc/leafstation
DATA=/var/lib/leafstation
UNIT=/etc/systemd/system/leafstation.service
RULES=/etc/udev/rules.d/60-leafstation.rules
JOURNAL=/etc/systemd/journald.conf.d/60-leafstation.conf
SLEEP_UNITS=(leafstation-sleep.socket leafstation-sleep@.service)
SLEEP_HELPER=/usr/local/libexec/leafstation-sleep
SYSTEM_FILES=("${SLEEP_UNITS[@]/#//etc/systemd/system/}" "$SLEEP_HELPER" "$UNIT" "$UNIT.d/jetson.conf" "$RULES" "$JOURNAL")
BOOT_CONFIG=/boot/firmware/config.txt
AIR_SENSOR=${AIR_SENSOR:-}
COMMANDS=(leafstation leafstation-calibrate leafstation-model)

fail() { echo "error: $*" >&2; exit 1; }
systemd_is_running() { [ -d /run/systemd/system ]; }
on_running_systemd() { if systemd_is_running; then systemctl "$@"; fi; }
is_pi() { [ -e /etc/rpi-issue ]; }
is_pi_5() { grep -qs '^rpi-rtc' /sys/class/rtc/rtc0/name; }
is_jetson() { [ -e /etc/nv_tegra_release ]; }

source "$SOURCE/deploy/pi-boot.sh"
source "$SOURCE/deploy/rollback.sh"

# A station does not sleep while this lock is held, which is until this script ends.
keep_awake() {
    mkdir -p "$PREFIX"
    exec 9< "$PREFIX"
    flock 9
}

# Those of the system's files that are there and can be enabled.
installed_units() {
    for file in "${SYSTEM_FILES[@]}"; do
        if grep -qsx '\[Install\]' "$file"; then basename "$file"; fi
    done
}

remove_system_files() {
    for unit in $(installed_units); do
        on_running_systemd stop "$unit"
        systemctl --quiet disable "$unit"
    done
    rm -f "${SYSTEM_FILES[@]}"
}

install_packages() {
    local packages=(passwd python3-venv python3-systemd tzdata uhubctl)
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -qq
    # The helper sets the board's clock chip with it. Newer systems have moved it out of util-linux.
    command -v hwclock > /dev/null || packages+=(util-linux-extra)
    if is_pi; then packages+=(python3-picamera2); fi
    if is_jetson; then packages+=(gstreamer1.0-tools); fi
    apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# The versions that the tests ran with. JetPack 6's Python is too old for some of those in constraints.txt.
tested_versions() {
    if /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
        echo "$SOURCE/deploy/constraints-python3.10.txt"
    else
        echo "$SOURCE/constraints.txt"
    fi
}

install_python_packages() {
    # Conflicts with the system's own packages do not matter here: try_release loads those that the station uses.
    local pip=("$release/bin/pip" install --quiet --no-cache-dir --disable-pip-version-check --no-warn-conflicts)
    # JetPack 6's pip builds with the system's old setuptools, and installs an empty UNKNOWN-0.0.0.
    "${pip[@]}" 'pip>=23'
    # pip builds in the source folder, so it gets a copy.
    mkdir "$release/source"
    cp -r "$SOURCE"/{pyproject.toml,README.md,LICENSE,edge,calibration,models} "$release/source"
    "${pip[@]}" --constraint "$(tested_versions)" "$release/source"
    rm -r "$release/source"
    # Bookworm's simplejpeg, which picamera2 imports, was built for numpy 1.
    if is_pi; then "${pip[@]}" --constraint "$SOURCE/deploy/picamera2.txt" --ignore-installed --no-deps simplejpeg; fi
}

try_release() {
    "$release/bin/python" -I -c 'import systemd.daemon, leafstation.cli.main, leafstation.cli.upgrading, leafstation.station.startup'
    "$release/bin/python" -I -c 'from leafstation.vision.segmenter import OnnxSegmenter; OnnxSegmenter()'
    if is_pi; then "$release/bin/python" -I -c 'import picamera2'; fi
}

# Each release is built beside the running one and tried first, so a failed upgrade changes nothing.
install_program() {
    release=$(mktemp -d "$PREFIX/release-XXXXXX")
    trap 'rm -rf "$release"' EXIT
    chmod 755 "$release"
    /usr/bin/python3 -m venv --system-site-packages "$release"
    install_python_packages
    try_release
    if [ "$option" = --no-way-back ]; then rm -f "$PREFIX/previous"; else keep_way_back; fi
    ln -sfn "$release" "$PREFIX/next"
    mv -T "$PREFIX/next" "$PREFIX/current"
    trap - EXIT
    for command in "${COMMANDS[@]}"; do ln -sf "$PREFIX/current/bin/$command" /usr/local/bin/; done
}

write_starter_config() {
    cat > "$CONFIG/station.toml" <<END
# The station is set up on its pages; 'leafstation links' prints their addresses.
# Whatever is added here decides over them. docs/configuration.md lists every key.

[station]
data_dir = "$DATA"

[page]
host = "0.0.0.0"
END
}

print_links() {
    local links=(links --config "$CONFIG/station.toml")
    if [ -n "${needs_reboot:-}" ]; then echo "The sensors are looked for from the next boot: connect them, and reboot."; fi
    if systemd_is_running; then
        "$PREFIX/current/bin/leafstation" "${links[@]}" || true  # Pages that are turned off are no failure of the installation.
    else
        echo "Once the station runs, 'sudo leafstation ${links[*]}' prints its links."
    fi
}

install_service() {
    id leafstation >/dev/null 2>&1 || useradd --system --home-dir "$DATA" --shell /usr/sbin/nologin leafstation
    usermod --append --groups video,dialout leafstation
    install -d -o leafstation -g leafstation -m 750 "$DATA"
    # Data that was copied from another card may carry that system's user numbers.
    chown -R leafstation:leafstation "$DATA"
    install -d "$CONFIG"
    [ -e "$CONFIG/station.toml" ] || write_starter_config
    for secret in mqtt-password mqtt-key; do
        [ -e "$CONFIG/$secret" ] || install -m 600 /dev/null "$CONFIG/$secret"
    done
    install -D -m 644 "$SOURCE/deploy/leafstation.service" "$UNIT"
    install -D -m 644 "$SOURCE/deploy/60-leafstation.rules" "$RULES"
    install -D -m 644 "$SOURCE/deploy/journald.conf" "$JOURNAL"
    if is_jetson; then
        groupadd --force --system render
        install -D -m 644 "$SOURCE/deploy/jetson.conf" "$UNIT.d/jetson.conf"
    fi
    install -D -m 755 "$SOURCE/deploy/sleep-helper.sh" "$SLEEP_HELPER"
    install -m 644 "${SLEEP_UNITS[@]/#/$SOURCE/deploy/}" /etc/systemd/system
    systemctl --quiet enable leafstation leafstation-sleep.socket
    if systemd_is_running; then
        udevadm control --reload || true  # a container has no udev
        udevadm trigger --action=add --subsystem-match=usb --subsystem-match=dma_heap || true
        systemctl restart systemd-journald
        journalctl --flush
        systemctl daemon-reload
        systemctl restart leafstation-sleep.socket
    fi
    on_running_systemd stop leafstation
    bring_back_readings
    on_running_systemd start leafstation
}

uninstall() {
    remove_system_files
    rm -rf "$PREFIX" "${COMMANDS[@]/#//usr/local/bin/}"
    on_running_systemd daemon-reload
    echo "Removed leafstation. $CONFIG and $DATA are kept."
}

[ "$(id -u)" = 0 ] || fail "run this with sudo"
umask 022
option=${2:-}
[[ $option =~ ^(--no-way-back)?$ ]] || fail "unknown option '$option'"
case "${1:-install}" in
    install | upgrade)
        [ "$(getconf LONG_BIT)" = 64 ] || fail "onnxruntime needs a 64-bit system; install the 64-bit Raspberry Pi OS"
        [[ $AIR_SENSOR =~ ^((sht4x|sht3x|bme280)(,addr=0x[0-9a-f]{2})?)?$ ]] ||
            fail "AIR_SENSOR: give sht4x, sht3x, bme280 or bme280,addr=0x77"
        keep_awake
        install_packages
        install_program
        add_sensor_overlays
        allow_power_off || echo "The bootloader could not be set to let the board sleep; see docs/power.md." >&2
        install_service
        remove_other_releases
        echo "Installed $("$PREFIX/current/bin/leafstation" --version)."
        if [ -e "$PREFIX/previous" ]; then echo "To undo the upgrade: sudo $0 rollback"; fi
        print_links
        ;;
    rollback)
        keep_awake
        rollback
        ;;
    uninstall) uninstall ;;
    *) fail "unknown action '$1'; give install, upgrade, rollback or uninstall" ;;
esac
