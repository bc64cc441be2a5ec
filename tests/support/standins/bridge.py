"""Runs the robot's server on MicroPython's unix port. Requests go to stdout and replies come from stdin."""

import select
import sys
import time

import ravqbot_wifi

channels, known = [], {}
ravqbot_wifi.serve(channels)
replies = select.poll()
replies.register(sys.stdin, select.POLLIN)
print("ready")
while True:
    for channel in channels[:]:
        if channel in channels and (request := channel.pump(0)):
            known[str(id(channel))] = channel
            print(id(channel), request)
    if replies.poll(0):
        name, text = sys.stdin.readline().rstrip("\n").split(" ", 1)
        known[name].reply(text)
    else:
        time.sleep_ms(1)
