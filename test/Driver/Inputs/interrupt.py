"""interrupt.py SIGNAL COMMAND...: signals the command once it is at work, and prints its errors."""

import signal
import subprocess
import sys
import time
from pathlib import Path

number = signal.Signals[sys.argv[1]]
# A shell has its background jobs ignore Ctrl-C, and a child would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
process = subprocess.Popen(sys.argv[2:], stderr=subprocess.PIPE, text=True)
USER_TICKS = 13
while process.poll() is None and int(
        Path(f"/proc/{process.pid}/stat").read_text().split()[USER_TICKS]) < 30:
    time.sleep(0.02)
process.send_signal(number)
print(process.communicate()[1])
sys.exit(process.returncode != -number)
