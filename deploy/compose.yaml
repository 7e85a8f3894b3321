# Two servers on one PostgreSQL and one OpenSearch. See docs/cluster.md.
#
# Only the two servers have a port on this machine. OpenSearch has no password here, so keep it off other networks.

name: reigner

x-server: &server
  image: reigner
  command: [serve, --http, --host, 0.0.0.0, --users-only, --allow-upload, --allow-host, "${PUBLIC_HOST:-localhost}"]
  environment:
    DATABASE_URL: postgresql://reigner:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/reigner
    OPENSEARCH_URL: http://opensearch:9200
  volumes:
    - ${PROJECT:?set it to the full path of the project}:/project
  depends_on:
    postgres: { condition: service_healthy }
    opensearch: { condition: service_healthy }
  restart: unless-stopped

services:
  server:
    <<: *server
    ports: ["127.0.0.1:8000:8000"]

  second-server:
    <<: *server
    ports: ["127.0.0.1:8001:8000"]

  postgres:
    image: docker.io/library/postgres:18
    environment:
      POSTGRES_USER: reigner
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which the image opens only once it has made the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reigner]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  opensearch:
    image: docker.io/opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms2g -Xmx2g
    ulimits:
      nofile: 65536
    volumes:
      - opensearch:/usr/share/opensearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

volumes:
  postgres:
  opensearch:
