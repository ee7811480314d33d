import { object } from "../../support/rig.ts";
import { policyOf } from "../../support/samples.ts";
import { ACCOUNT, jsonApi, valueAt } from "../reads.ts";
import type { Context, Sample } from "../samples.ts";

const ecr = jsonApi("ecr", "AmazonEC2ContainerRegistry_V20150921");
const repository = ({ name, region }: Context) => [object("ecr.Repository", name, { region })];
const allowing = (Action: string) =>
  policyOf({ Sid: "one", Action, Resource: "*", Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` } });
const keeping = (countNumber: number) =>
  JSON.stringify({
    rules: [
      {
        rulePriority: 1,
        selection: { tagStatus: "any", countType: "imageCountMoreThan", countNumber },
        action: { type: "expire" },
      },
    ],
  });
const replicating = (region: string) => () => ({
  replicationConfiguration: [{ rule: [{ destination: [{ region, registryId: ACCOUNT }] }] }],
});

export const samples: Sample[] = [
  {
    kind: "ecr.Repository",
    fields: ({ region }) => ({ region, imageTagMutability: "IMMUTABLE", tags: { team: "a" } }),
    read: (c) =>
      valueAt(ecr(c, "DescribeRepositories", { repositoryNames: [c.name] }), "repositories.0.imageTagMutability"),
    change: () => ({ imageTagMutability: "MUTABLE" }),
    tamper: (c) => ecr(c, "PutImageTagMutability", { repositoryName: c.name, imageTagMutability: "MUTABLE" }),
    kills: true,
    quick: true,
  },
  {
    kind: "ecr.RepositoryPolicy",
    needs: repository,
    fields: ({ region, name }) => ({ region, repositoryRef: { name }, policy: allowing("ecr:BatchGetImage") }),
    read: (c) => valueAt(ecr(c, "GetRepositoryPolicy", { repositoryName: c.name }), "policyText"),
    change: () => ({ policy: allowing("ecr:*") }),
    tamper: (c) => ecr(c, "SetRepositoryPolicy", { repositoryName: c.name, policyText: allowing("ecr:*") }),
    quick: true,
  },
  {
    kind: "ecr.LifecyclePolicy",
    needs: repository,
    fields: ({ region, name }) => ({ region, repositoryRef: { name }, policy: keeping(10) }),
    read: (c) => valueAt(ecr(c, "GetLifecyclePolicy", { repositoryName: c.name }), "lifecyclePolicyText"),
    tamper: (c) => ecr(c, "DeleteLifecyclePolicy", { repositoryName: c.name }),
  },
  {
    kind: "ecr.RegistryPolicy",
    fields: ({ region }) => ({ region, policy: allowing("ecr:ReplicateImage") }),
    read: (c) => valueAt(ecr(c, "GetRegistryPolicy"), "policyText"),
    change: () => ({ policy: allowing("ecr:CreateRepository") }),
  },
  {
    kind: "ecr.ReplicationConfiguration",
    fields: ({ region }) => ({ region, ...replicating("us-east-1")() }),
    read: (c) => valueAt(ecr(c, "DescribeRegistry"), "replicationConfiguration.rules.0"),
    change: replicating("il-central-1"),
  },
];
