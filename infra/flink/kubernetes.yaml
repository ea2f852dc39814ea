# A Flink session cluster with tsheg's workers beside each task manager. See docs/flink.md.
apiVersion: v1
kind: ConfigMap
metadata: { name: tsheg-flink }
data:
  FLINK_PROPERTIES: |
    jobmanager.rpc.address: tsheg-jobmanager
    blob.server.port: 6124
    restart-strategy.type: fixed-delay
    restart-strategy.fixed-delay.attempts: 10
    restart-strategy.fixed-delay.delay: 30 s
    taskmanager.numberOfTaskSlots: 2
    taskmanager.memory.process.size: 4g
    taskmanager.memory.task.off-heap.size: 512m
---
apiVersion: v1
kind: Service
metadata: { name: tsheg-jobmanager }
spec:
  selector: { app: tsheg-jobmanager }
  ports:
    - { name: rpc, port: 6123 }
    - { name: blob, port: 6124 }
    - { name: rest, port: 8081 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: tsheg-jobmanager }
spec:
  replicas: 1
  selector: { matchLabels: { app: tsheg-jobmanager } }
  template:
    metadata: { labels: { app: tsheg-jobmanager } }
    spec:
      containers:
        - name: jobmanager
          image: flink:1.19.3-java17
          args: [jobmanager]
          envFrom: [{ configMapRef: { name: tsheg-flink } }]
          resources: { requests: { cpu: 500m, memory: 2Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: tsheg-taskmanager }
spec:
  replicas: 2
  selector: { matchLabels: { app: tsheg-taskmanager } }
  template:
    metadata: { labels: { app: tsheg-taskmanager } }
    spec:
      containers:
        - name: taskmanager
          image: flink:1.19.3-java17
          args: [taskmanager]
          envFrom: [{ configMapRef: { name: tsheg-flink } }]
          resources: { requests: { cpu: 500m, memory: 4Gi } }
        - name: workers
          # Push the image from infra/Dockerfile, and name it here.
          image: tsheg:cpu
          args: [--worker_pool]
          # The store's credentials, such as AWS_ACCESS_KEY_ID.
          envFrom: [{ secretRef: { name: tsheg-storage, optional: true } }]
          resources: { requests: { cpu: "2", memory: 8Gi } }
