# A Flink cluster on one machine, with the folder in DATA as /data. See docs/flink.md.
x-flink: &flink
  image: flink:1.19.3-java17
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      restart-strategy.type: fixed-delay
      restart-strategy.fixed-delay.attempts: 10
      restart-strategy.fixed-delay.delay: 30 s
      taskmanager.numberOfTaskSlots: 2
      taskmanager.memory.process.size: 4g
      taskmanager.memory.task.off-heap.size: 512m

x-tsheg: &tsheg
  image: tsheg:cpu
  build: { context: ../.., dockerfile: infra/Dockerfile }
  volumes:
    - ${DATA:?set DATA to the folder that holds the crawl}:/data
    - ./job-server/target:/job-server:ro

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    # Whoever reaches this port can run code on the cluster.
    ports: ["127.0.0.1:8081:8081"]
  taskmanager-1: { <<: *flink, command: taskmanager, depends_on: [jobmanager] }
  taskmanager-2: { <<: *flink, command: taskmanager, depends_on: [jobmanager] }
  # A task manager and its Python workers find each other on localhost.
  workers-1: { <<: *tsheg, command: --worker_pool, network_mode: "service:taskmanager-1" }
  workers-2: { <<: *tsheg, command: --worker_pool, network_mode: "service:taskmanager-2" }
  submit:
    <<: *tsheg
    profiles: [submit]
    entrypoint:
      - tsheg
      - build
      - --runner=FlinkRunner
      - --flink_master=jobmanager:8081
      - --flink_job_server_jar=/job-server/job-server.jar
      - --environment_type=EXTERNAL
      - --environment_config=localhost:50000
      - --workers=4
