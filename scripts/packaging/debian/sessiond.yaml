# The settings of sessiond.service: see sessiond.yaml(5). Every key is optional.
# After a change: systemctl restart sessiond. Sessions go on.

retention: {age: 7d}

# listen: 0.0.0.0:8443
# tls: {certificate: /etc/ssl/certs/node.pem, key: /etc/ssl/private/node.key}
# capacity: {sessions: 1000, memory: 512G}
# defaults:
#   limits: {memory: 512M, pids: 256}
