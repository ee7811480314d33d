import { role } from "../../support/samples.ts";
import { inVpc, oneSubnet, part, ref, retag, subnetRefs, subnets, tagged } from "../network.ts";
import { type Context, type Sample, unlessMissing } from "../samples.ts";

const get = async ({ outsider }: Context, service: string, path: string) =>
  JSON.parse(await outsider.send(service, "GET", path));

const eksCluster = (context: Context) => ({
  roleArnRef: ref(context, "role"),
  vpcConfig: [{ subnetIdRefs: subnetRefs(context) }],
});
const forCluster = (context: Context) => [...subnets(context), role(ref(context, "role").name)];

const ecs = ({ outsider }: Context, action: string, input: object) =>
  outsider.json("ecs", `AmazonEC2ContainerServiceV20141113.${action}`, input);
const active = <T extends { status: string }>(items: T[]) => items.filter(({ status }) => status === "ACTIVE");
const task = ({ name }: Context) => ({
  family: name,
  containerDefinitions: JSON.stringify([{ name: "web", image: "example/web:1", memory: 128, essential: true }]),
});

interface Tagged {
  Tags: { Key: string; Value: string }[];
}
const tagIn = ({ Tags }: Tagged, key: string) => Tags.find(({ Key }) => Key === key)?.Value;
const efs = async (context: Context, path: string, list: string): Promise<(Tagged & Record<string, string>)[]> =>
  (await get(context, "elasticfilesystem", `/2015-02-01/${path}`))[list];
const ownIn = async (context: Context, path: string, list: string) =>
  (await efs(context, path, list)).filter((item) => tagIn(item, "sample") === context.name);
const fileSystem = (context: Context) => part(context, "efs.FileSystem", "files");

// moto cannot tag a node group or a Fargate profile, so neither can be adopted there.
export const samples: Sample[] = [
  {
    kind: "eks.Cluster",
    needs: forCluster,
    fields: (context) => ({ ...tagged(context), ...eksCluster(context) }),
    change: retag,
    read: (context) =>
      unlessMissing(get(context, "eks", `/clusters/${context.name}`).then(({ cluster }) => cluster.tags.stage)),
  },
  {
    kind: "ecs.Cluster",
    fields: (context) => ({ ...tagged(context), setting: [{ name: "containerInsights", value: "enabled" }] }),
    change: () => ({ setting: [{ name: "containerInsights", value: "disabled" }] }),
    read: async (context) => {
      const { clusters } = await ecs(context, "DescribeClusters", { clusters: [context.name], include: ["SETTINGS"] });
      return active<{ status: string; settings: unknown }>(clusters).map(({ settings }) => settings);
    },
  },
  {
    kind: "ecs.TaskDefinition",
    fields: (context) => ({ ...tagged(context), ...task(context) }),
    change: retag,
    read: async (context) => {
      const { taskDefinitionArns } = await ecs(context, "ListTaskDefinitions", { familyPrefix: context.name });
      const all = await Promise.all(
        taskDefinitionArns.map((taskDefinition: string) =>
          ecs(context, "DescribeTaskDefinition", { taskDefinition, include: ["TAGS"] }),
        ),
      );
      return all
        .filter(({ taskDefinition }) => taskDefinition.status === "ACTIVE")
        .map(({ tags }) => tags.find(({ key }: { key: string }) => key === "stage"));
    },
    idFromAws: true,
  },
  {
    kind: "ecs.Service",
    needs: (context) => [
      ...oneSubnet(context),
      part(context, "ec2.SecurityGroup", "group", inVpc(context)),
      part(context, "ecs.Cluster", "cluster"),
      part(context, "ecs.TaskDefinition", "task", task(context)),
    ],
    fields: (context) => ({
      ...tagged(context),
      clusterRef: ref(context, "cluster"),
      taskDefinitionRef: ref(context, "task"),
      desiredCount: 1,
      // Without this, moto returns an empty one, on which the provider crashes.
      networkConfiguration: [{ subnetRefs: [ref(context, "a")], securityGroupRefs: [ref(context, "group")] }],
    }),
    change: () => ({ desiredCount: 3 }),
    read: async (context) => {
      const input = { cluster: ref(context, "cluster").name, services: [context.name] };
      const { services } = await ecs(context, "DescribeServices", input);
      return active<{ status: string; desiredCount: number }>(services).map(({ desiredCount }) => desiredCount);
    },
  },
  {
    kind: "efs.FileSystem",
    fields: (context) => ({
      ...tagged(context),
      encrypted: true,
      lifecyclePolicy: [{ transitionToIa: "AFTER_30_DAYS" }],
    }),
    change: () => ({ lifecyclePolicy: [{ transitionToIa: "AFTER_7_DAYS" }] }),
    read: async (context) =>
      Promise.all(
        (await ownIn(context, "file-systems", "FileSystems")).map(({ FileSystemId }) =>
          efs(context, `file-systems/${FileSystemId}/lifecycle-configuration`, "LifecyclePolicies"),
        ),
      ),
    idFromAws: true,
  },
  {
    kind: "efs.AccessPoint",
    needs: (context) => [fileSystem(context)],
    fields: (context) => ({
      ...tagged(context),
      fileSystemIdRef: ref(context, "files"),
      posixUser: [{ uid: 1000, gid: 1000 }],
    }),
    change: retag,
    read: async (context) => (await ownIn(context, "access-points", "AccessPoints")).map((one) => tagIn(one, "stage")),
    idFromAws: true,
  },
  {
    kind: "efs.MountTarget",
    needs: (context) => [...oneSubnet(context), fileSystem(context)],
    fields: (context) => ({
      region: context.region,
      fileSystemIdRef: ref(context, "files"),
      subnetIdRef: ref(context, "a"),
    }),
    read: async (context) => {
      const [files] = await ownIn(context, "file-systems", "FileSystems");
      const targets = await efs(context, `mount-targets?FileSystemId=${files?.FileSystemId}`, "MountTargets");
      return targets.map(({ LifeCycleState }) => LifeCycleState);
    },
    idFromAws: true,
  },
];
