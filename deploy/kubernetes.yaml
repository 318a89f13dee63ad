# Two nodes that share PostgreSQL and a broker, serving HTTPS. They need an image from deploy/Dockerfile, and:
#
#   kubectl create secret generic voxscreen --from-file=token --from-file=pseudonym_key \
#       --from-file=database_url --from-file=mqtt_url
#   kubectl create secret tls voxscreen-tls --cert=certificate.pem --key=key.pem
apiVersion: v1
kind: Service
metadata:
  name: voxscreen
spec:
  selector: { app: voxscreen }
  # A WHIP session is ended at the node that holds it.
  sessionAffinity: ClientIP
  ports: [{ name: https, port: 8750 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: voxscreen
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: voxscreen }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: voxscreen
spec:
  serviceName: voxscreen
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: voxscreen }
  template:
    metadata:
      labels: { app: voxscreen }
    spec:
      # Or Kubernetes would set VOXSCREEN_PORT to the service's address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: voxscreen
          image: voxscreen:0.1.0
          env:
            - { name: VOXSCREEN_SECRETS_DIR, value: /run/voxscreen/secrets }
            - { name: VOXSCREEN_TLS_CERTIFICATE, value: /run/voxscreen/tls/tls.crt }
            - { name: VOXSCREEN_TLS_KEY, value: /run/voxscreen/tls/tls.key }
            - name: VOXSCREEN_NODE
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
          ports: [{ name: https, containerPort: 8750 }]
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 90
          # Patient, since a restart cuts every live call.
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/voxscreen }
            - { name: scratch, mountPath: /tmp }
            - { name: secrets, mountPath: /run/voxscreen/secrets, readOnly: true }
            - { name: tls, mountPath: /run/voxscreen/tls, readOnly: true }
      volumes:
        - { name: scratch, emptyDir: { medium: Memory } }
        - { name: secrets, secret: { secretName: voxscreen } }
        - { name: tls, secret: { secretName: voxscreen-tls } }
  # For the site's calibration.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
