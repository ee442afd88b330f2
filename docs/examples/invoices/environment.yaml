name: ap-sandbox
description: Accounts payable, which needs the accounting connector and nothing else
image: ./rootfs.tar.gz
network:
  allow: ["api.example.com:443"]
limits: {memory: 256M, pids: 64}
ttl: 15m
locked: true
