# An agent on every node. First:
#   (umask 077; orrery keygen > cluster.key)
#   kubectl create secret generic orrery --from-file=cluster.key
apiVersion: v1
kind: Service
metadata:
  name: orrery
spec:
  clusterIP: None
  # An agent is ready only once it has joined, which it does through this name.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: orrery
  ports:
    - name: gossip
      port: 7460
      protocol: UDP
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: orrery
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: orrery
  template:
    metadata:
      labels:
        app.kubernetes.io/name: orrery
    spec:
      automountServiceAccountToken: false
      # Its variables would be named like the agent's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 7460
      containers:
        - name: orrery
          image: orrery
          imagePullPolicy: IfNotPresent
          args: [agent]
          env:
            - name: ORRERY_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: ORRERY_BIND
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: ORRERY_JOIN
              value: orrery
            - name: ORRERY_KEY_FILE
              value: /etc/orrery/cluster.key
            - name: ORRERY_HEALTH
              value: 0.0.0.0:7462
          ports:
            - name: gossip
              containerPort: 7460
              protocol: UDP
            - name: health
              containerPort: 7462
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: key
              mountPath: /etc/orrery
              readOnly: true
            - name: data
              mountPath: /var/lib/orrery
      volumes:
        - name: key
          secret:
            secretName: orrery
            defaultMode: 0440
        # It lasts as long as the pod. Standing queries come back from the other agents; what `orrery set` stored does not.
        - name: data
          emptyDir: {}
