# Lets the agent-runner make its sandbox, which turns on the file and command tools.
#
#   docker compose --file docker-compose.yml --file deploy/sandbox.yml up --detach
#
# The container still has no capability and is not root. But it, and so a tenant's command, can then make more of
# the kernel's system calls than Docker usually allows.

services:
  agent-runner:
    security_opt:
      # Docker's own profile refuses a new user namespace.
      - seccomp=unconfined
      # Docker's own profile refuses every mount.
      - apparmor=unconfined
      # The kernel refuses a new /proc while parts of the old one are masked.
      - systempaths=unconfined
    pids_limit: 8192
