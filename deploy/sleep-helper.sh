#!/usr/bin/env bash
# What the station cannot do without root's rights. systemd runs this as root, and it reads one line from the station:
#   3600         set a Raspberry Pi 5's alarm so many seconds ahead, read it back, and only then switch the board off
#   check        try all of that but the switching off
#   @1814400000  set the clock to so many seconds since 1970
# It answers with one line: "ok", "wait: " and what holds the board on for now, or else what is wrong.
set -uo pipefail

RTC=${RTC:-/sys/class/rtc/rtc0}
PROGRAM=${PROGRAM:-/opt/leafstation}
SET_BY_TIME_SERVER=${SET_BY_TIME_SERVER:-/run/systemd/timesync/synchronized}
# From 2026 to 2100.
EARLIEST_S=1767225600
LATEST_S=4102444800
# An alarm that passes while the board is still shutting down would never wake it.
SHORTEST_S=600
LONGEST_S=90000
LARGEST_GAP_S=120

# The lock goes first, or the station could take this script for the installer.
answer() { exec 9<&-; echo "$*"; exit 0; }
is_between() { [[ $1 =~ ^[1-9][0-9]*$ ]] && (($1 >= $2 && $1 <= $3)); }
clear_alarm() { echo 0 > "$RTC/wakealarm"; }

set_alarm() {
    local now_s gap_s alarm_s
    read -r now_s < "$RTC/since_epoch" || answer "the board's clock cannot be read"
    # A clock that the kernel put right during the shutdown could leap past its own alarm.
    gap_s=$((now_s - EPOCHSECONDS))
    ((${gap_s#-} <= LARGEST_GAP_S)) || answer "the board's clock is not set; set it by a phone, under Settings"
    alarm_s=$((now_s + $1))
    clear_alarm  # The kernel takes no second alarm.
    echo "$alarm_s" > "$RTC/wakealarm"
    [ "$(cat "$RTC/wakealarm")" = "$alarm_s" ] || answer "the wake alarm did not read back as it was set"
}

# It is refused while someone is logged in, or while a program such as apt holds the shutdown off.
power_off() {
    local refusal
    refusal=$(systemctl poweroff --check-inhibitors=yes "$@" 2>&1) || answer "wait: ${refusal%%$'\n'*}"
}

set_clock() {
    is_between "$1" "$EARLIEST_S" "$LATEST_S" || answer "this phone's own date is wrong; correct that first"
    [ ! -e "$SET_BY_TIME_SERVER" ] || answer "a time server has set the clock already"
    date --set="@$1" > /dev/null || answer "the clock could not be set"
    hwclock --systohc --utc --noadjfile >&2  # A board without a clock chip keeps the time until its power is cut.
    answer ok
}

read -r -t 10 -n 16 request

# The installer takes the same lock.
{ exec 9< "$PROGRAM" && flock --wait 2 9; } || answer "wait: the program is being upgraded"

if [[ $request = @* ]]; then set_clock "${request#@}"; fi
[ "$request" = check ] || is_between "$request" "$SHORTEST_S" "$LONGEST_S" ||
    answer "a sleep must last from $SHORTEST_S to $LONGEST_S seconds"

# Other clocks take an alarm too, but are not wired to switch the board on.
grep -qs '^rpi-rtc' "$RTC/name" || answer "this board has no Pi 5's clock to wake it; set power.sleep_command"
grep -q '^POWER_OFF_ON_HALT=1' <<< "$(rpi-eeprom-config)" ||
    answer "the bootloader lacks POWER_OFF_ON_HALT=1; add it with 'sudo rpi-eeprom-config --edit', and reboot"

if [ "$request" = check ]; then
    set_alarm "$SHORTEST_S"
    clear_alarm
    power_off --dry-run
    answer ok
fi

# The alarm stays set even if systemctl reports a failure, since the shutdown may have begun all the same.
set_alarm "$request"
power_off
echo ok
# Keep the lock until the shutdown ends this script, so that no check can clear the alarm.
exec sleep 120
