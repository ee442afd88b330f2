# One manager on every node that has the label sessiond=true. See docs/cluster.md, which also says
# how to make the image, and the ConfigMap and two Secrets that are named below.
apiVersion: v1
kind: Namespace
metadata:
  name: sessiond
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sessiond-config, namespace: sessiond}
data:
  config.yaml: |
    listen: 0.0.0.0:8443
    node: {report: "0.0.0.0:8444"}
    tls: {certificate: ../tls/tls.crt, key: ../tls/tls.key}
    declared: [../declared]
    capacity: {sessions: 1000}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: sessiond, namespace: sessiond}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: sessiond}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 1}
  minReadySeconds: 10
  template:
    metadata:
      labels: {app.kubernetes.io/name: sessiond}
    spec:
      nodeSelector: {sessiond: "true"}
      automountServiceAccountToken: false
      # HAProxy must still reach a pod that is draining, which a Service would leave out.
      hostNetwork: true
      dnsPolicy: Default
      # The pause process then reaps what is orphaned.
      shareProcessNamespace: true
      # Sessions end with the container, so it waits for them: a little longer than the drain.
      terminationGracePeriodSeconds: 3660
      containers:
        - name: manager
          image: registry.example.com/sessiond:0.1.0
          command:
            - /bin/sh
            - -c
            - SESSIOND_NODE=${NODE_NAME%%.*} exec sessiond --config /etc/sessiond/config/config.yaml
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext: {privileged: true}
          ports:
            - {name: api, containerPort: 8443}
            - {name: report, containerPort: 8444}
          # No limit, and no liveness probe: either would end every session on the node.
          resources:
            requests: {cpu: "1", memory: 2Gi}
          readinessProbe:
            httpGet: {path: /healthz, port: api, scheme: HTTPS}
          lifecycle:
            preStop:
              exec:
                command: [/bin/sh, -c, "sessionctl drain --timeout 1h; sessionctl shutdown"]
          volumeMounts:
            - {name: state, mountPath: /var/lib/sessiond}
            - {name: config, mountPath: /etc/sessiond/config, readOnly: true}
            - {name: tls, mountPath: /etc/sessiond/tls, readOnly: true}
            - {name: declared, mountPath: /etc/sessiond/declared, readOnly: true}
      volumes:
        - name: state
          hostPath: {path: /var/lib/sessiond, type: DirectoryOrCreate}
        - name: config
          configMap: {name: sessiond-config}
        - name: tls
          secret: {secretName: sessiond-tls, defaultMode: 0400}
        # One volume, so that a change of both arrives as one.
        - name: declared
          projected:
            defaultMode: 0400
            sources:
              - configMap: {name: sessiond-declared}
              - secret: {name: sessiond-secrets, optional: true}
