# No image is published, and no test builds this file: it has never been built.
#
#   docker build -t evenkeel .
#   docker build -t evenkeel --build-arg PACKAGES="opentofu git" .     # for Workspaces
#   docker build -t evenkeel --target with-provider .                  # for provider-backed kinds; 1.4 GB larger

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

FROM ${BASE} AS plain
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

# To use a mirror, add --secret id=tofurc,src=FILE with your CLI configuration.
FROM build AS provider
RUN apk add --no-cache opentofu
RUN --mount=type=secret,id=tofurc,target=/root/.tofurc \
    XDG_CACHE_HOME=/cache node dist/evenkeel.js provider install \
    && mv /cache/evenkeel/providers/aws/*/terraform-provider-aws_* /terraform-provider-aws

FROM plain AS with-provider
COPY --from=provider /terraform-provider-aws /usr/local/bin/terraform-provider-aws
ENV EVENKEEL_AWS_PROVIDER=/usr/local/bin/terraform-provider-aws

# The last stage is the default target.
FROM plain
