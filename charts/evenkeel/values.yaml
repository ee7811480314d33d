# The definitions are not in this chart, so that uninstalling never removes them. Install them first:
#   evenkeel crds | kubectl apply --server-side -f -
# Everything is named after the release. Install one release for each set of namespaces or selector.

image:
  # No image is published. Build the project's Dockerfile, push the result, and name it here.
  repository: evenkeel
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Without shardBy, one replica leads. The others wait to take over, and add no throughput.
replicas: 2

# With "account", the replicas divide the objects between them by AWS account. A rolling update can turn it on or off.
# Apply this release's definitions first. Each replica needs the memory to take over the accounts of one that stops.
shardBy: ""

serviceAccount:
  # For IRSA:
  #   eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/evenkeel
  annotations: {}

# The namespaces to watch, which must exist. With none, the operator watches all, and can read every Secret.
# With some, it gets a Role in each, and does not serve cluster-scoped managed kinds.
namespaces: []

# A label selector for the objects of this release, such as "account=prod". No two releases may overlap.
# Rate limits belong to one release, so split by AWS account. References stay within a release.
selector: ""

# Crossplane's groups or kinds to serve in their provider's place, such as iam.aws.upbound.io, buckets.s3.aws.upbound.io
# or "*.aws.m.upbound.io". Give the same ones to `evenkeel crds --serve`. all-kinds.yaml lists them all.
# A group that kinds.yaml lists stands for its native kinds alone. For the rest too, write "*.dynamodb.aws.upbound.io".
serve: []

# The path of terraform-provider-aws in the pod. Every kind that kinds.yaml does not list needs it. Leave this empty for an
# image that is built with --target with-provider. Raise the memory limit too: it takes 400 MiB for each set of credentials
# in use, and 200 MiB more when it first starts.
awsProvider: ""

# Groups of Crossplane's whose Keys or Roles a kmsKeyArnRef or roleArnRef may read, such as kms.aws.m.upbound.io.
# The operator may only list and watch them. Every namespace can refer to a cluster-scoped one. kinds.yaml lists them all.
readGroups: []

workspaces:
  # Whoever can write a Workspace can then run code in the operator's pod, with its identity.
  # The image needs tofu, and git for remote modules. Raise the memory limit too: one run with the AWS provider takes
  # about 900 MiB.
  enabled: false
  # Replaces terminationGracePeriodSeconds, so that a run has time to end and save its state.
  terminationGracePeriodSeconds: 1800

# How often each resource is checked for drift.
poll: 10m

# Deletions of resources that hold data, beyond this many in this time, wait for approval. "off" removes the brake.
deletionBrake: 5/10m

# The stack's name, which is part of the owner tag on what it creates.
stack: ""

# Further arguments for `evenkeel operator`, such as [--rate-limit, dynamodb=5/s].
extraArgs: []

# For calls to AWS, and for a Workspace's OpenTofu, providers and git. The Kubernetes API is never sent through it.
proxy:
  # Such as http://proxy.example.com:3128. It serves both HTTPS and HTTP.
  url: ""
  # In place of url, for one that has a password: {name: proxy, key: url}, in the release's namespace.
  urlSecretKeyRef: {}
  # Further hosts to reach directly, such as .corp.example.com. The cluster's own names, and the addresses that give
  # a pod its AWS credentials, are always among them.
  noProxy: []

# PEM certificates to trust, such as those of a proxy that inspects TLS. Name a ConfigMap or a Secret in the release's
# namespace. It becomes AWS_CA_BUNDLE.
caBundle:
  configMap: ""
  secret: ""
  key: ca.crt

# Further environment variables, as in a container's spec.
env: []

# The kinds that plugins add, by group. They get the same rules as evenkeel's own.
#   queues.example.com:
#     managed: [queues]
#     configs: [providerconfigs]
#     clusterManaged: []
#     clusterConfigs: [clusterproviderconfigs]
extraGroups: {}

# Further RBAC rules, which apply in the watched namespaces.
extraRules: []

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi

terminationGracePeriodSeconds: 60

# Lets a drain evict one replica at a time.
podDisruptionBudget:
  enabled: true

# Both need the Prometheus operator's definitions. Their labels are for your Prometheus to select them by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
# Example alerts. They match the job and namespace labels that the ServiceMonitor gives.
prometheusRule:
  enabled: false
  labels: {}

# The pod runs as the image's user. Where the platform assigns ids, set the three of them to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  # Lets that user read IRSA's token.
  fsGroup: 1000
  seccompProfile:
    type: RuntimeDefault

# Replaces the default, which prefers a different node for each replica.
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
# For plugins, or the files that a ClusterProviderConfig names.
extraVolumes: []
extraVolumeMounts: []
