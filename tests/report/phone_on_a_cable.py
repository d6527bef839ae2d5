"""Run inside a private network namespace: a station, and a phone in a second namespace at the end of a cable.

It prints what `leafstation status` said, and the answer to each of the phone's requests.
"""

import json
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

STATION_ADDRESS = "192.0.2.1"
PHONE_ADDRESS = "192.0.2.2"
LEAFSTATION = Path(sys.executable).with_name("leafstation")


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def be_the_phone():
    print("ready", flush=True)
    url = input()
    ip(f"address add {PHONE_ADDRESS}/24 dev phone", "link set phone up")
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
    bare = url.partition("?")[0]
    files = [f"{bare}overlay.jpg", f"{bare}readings.csv"]
    answers = []
    for address in [bare, *files, f"{bare}?token=wrong", url, *files]:
        try:
            response = browser.open(address, timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        answers.append({"code": response.code, "text": response.read().decode(errors="replace")})
    print(json.dumps(answers))


def status_with_page(config):
    for _ in range(300):
        status = subprocess.run([LEAFSTATION, "status", "--config", config], capture_output=True, text=True).stdout
        if "http://" in status:
            return status
        time.sleep(0.2)
    raise TimeoutError(status)


def be_the_station(config):
    command = ["unshare", "--net", sys.executable, __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as phone:
        phone.stdout.readline()
        ip(f"link add station type veth peer name phone netns {phone.pid}", "link set lo up")
        ip(f"address add {STATION_ADDRESS}/24 dev station", "link set station up")
        with subprocess.Popen([LEAFSTATION, "run", "--config", config]) as station:
            try:
                status = status_with_page(config)
                url = re.search(rf"http://{STATION_ADDRESS}\S+", status)[0]
                answers, _ = phone.communicate(url + "\n")
            finally:
                station.terminate()
    print(json.dumps({"status": status, "answers": json.loads(answers)}))


if __name__ == "__main__":
    if sys.argv[1:]:
        be_the_station(sys.argv[1])
    else:
        be_the_phone()
