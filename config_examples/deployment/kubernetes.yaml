# Three shards of one configuration, on Kubernetes 1.28 or newer. First:
#   kubectl create configmap nvr-plugin --from-file=config.yaml=config_examples/site.yaml
#   kubectl create secret generic nvr-plugin --from-env-file=secrets.env
# The probe needs the configuration's `web` section to listen on 0.0.0.0.
apiVersion: v1
kind: Service
metadata:
  name: nvr-plugin
spec:
  clusterIP: None
  selector: {app: nvr-plugin}
  ports:
    - {name: web, port: 8765}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nvr-plugin
spec:
  serviceName: nvr-plugin
  replicas: 3  # change it together with the 3 in --shard
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: nvr-plugin}
  template:
    metadata:
      labels: {app: nvr-plugin}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: nvr-plugin
          image: nvr-plugin:0.1.0  # build it from the Dockerfile and push it to your registry
          args: [run, /config/config.yaml, --state-folder, /state, --shard, $(POD_INDEX)/3]
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          envFrom:
            - secretRef: {name: nvr-plugin}
          ports:
            - {name: web, containerPort: 8765}
          livenessProbe:
            httpGet: {path: /healthz, port: web}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: nvr-plugin}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Mi}
