# No image is published, and no test builds this file: it has never been built.
#
#   docker build -t evenkeel .
#   docker build -t evenkeel --build-arg PACKAGES="opentofu git" .     # for Workspaces

ARG BASE=node:20-alpine

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# The only script that matters is the build, which needs the sources.
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
# Further packages of Alpine's.
ARG PACKAGES=""
# tini reaps the processes that a Workspace leaves behind.
RUN apk add --no-cache tini ${PACKAGES} \
    && ln -s /app/dist/evenkeel.js /usr/local/bin/evenkeel \
    && install -d -o 1000 -g 1000 /work
COPY package.json LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV HOME=/work
WORKDIR /work
EXPOSE 8080
ENTRYPOINT ["/sbin/tini", "--", "evenkeel"]
CMD ["--help"]
