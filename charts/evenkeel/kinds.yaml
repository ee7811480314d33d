# The plurals of every kind that the operator can serve, from which the RBAC rules are made.
# A test holds this file to the operator's own list.
own:
  appautoscaling.evenkeel.dev:
    managed: [targets, policies]
  aws.evenkeel.dev:
    configs: [providerconfigs]
    clusterConfigs: [clusterproviderconfigs]
  cloudcontrol.evenkeel.dev:
    managed: [resources]
  dynamodb.evenkeel.dev:
    managed: [tables, tablereplicas]
  organizations.evenkeel.dev:
    managed: [organizations, organizationalunits, accounts, policies, policyattachments]
  tf.evenkeel.dev:
    managed: [workspaces]
    configs: [providerconfigs]
    clusterConfigs: [clusterproviderconfigs]
crossplane:
  appautoscaling.aws.m.upbound.io:
    managed: [targets, policies]
  appautoscaling.aws.upbound.io:
    clusterManaged: [targets, policies]
  aws.crossplane.io:
    clusterConfigs: [providerconfigs]
  aws.m.upbound.io:
    configs: [providerconfigs]
    clusterConfigs: [clusterproviderconfigs]
  aws.upbound.io:
    clusterConfigs: [providerconfigs]
  cloudcontrol.aws.m.upbound.io:
    managed: [resources]
  cloudcontrol.aws.upbound.io:
    clusterManaged: [resources]
  database.aws.crossplane.io:
    clusterManaged: [dynamotables]
  dynamodb.aws.crossplane.io:
    clusterManaged: [tables]
  dynamodb.aws.m.upbound.io:
    managed: [tables, tablereplicas]
  dynamodb.aws.upbound.io:
    clusterManaged: [tables, tablereplicas]
  opentofu.m.upbound.io:
    managed: [workspaces]
    configs: [providerconfigs]
    clusterConfigs: [clusterproviderconfigs]
  opentofu.upbound.io:
    clusterManaged: [workspaces]
    clusterConfigs: [providerconfigs]
  organizations.aws.m.upbound.io:
    managed: [organizations, organizationalunits, accounts, policies, policyattachments]
  organizations.aws.upbound.io:
    clusterManaged: [organizations, organizationalunits, accounts, policies, policyattachments]
  tf.m.upbound.io:
    managed: [workspaces]
    configs: [providerconfigs]
    clusterConfigs: [clusterproviderconfigs]
  tf.upbound.io:
    clusterManaged: [workspaces]
    clusterConfigs: [providerconfigs]
