import { object } from "../../support/rig.ts";
import { secret } from "../../support/samples.ts";
import { type Item, ref, retag, subnetRefs, subnets, tagged } from "../network.ts";
import type { Context, Sample } from "../samples.ts";

/** The items of a list whose members have their own element name. */
const itemsIn = (reply: Record<string, Record<string, Item>>, list: string, member: string): Item[] =>
  [reply[list]?.[member] ?? []].flat();

/** The sample's own resources, by the list, the member and the name of RDS's reply. */
const named =
  (action: string, path: string, view: (item: Item, context: Context) => unknown) => async (context: Context) => {
    const [list = "", member = "", key = ""] = path.split(".");
    const reply = await context.outsider.query("rds", action);
    const own = itemsIn(reply, list, member).filter((item) => item[key] === context.name);
    return Promise.all(own.map((item) => view(item, context)));
  };

const stageAt =
  (arn: string) =>
  async (item: Item, { outsider }: Context) => {
    const reply = await outsider.query("rds", "ListTagsForResource", { ResourceName: item[arn] ?? "" });
    return itemsIn(reply, "TagList", "Tag").find(({ Key }) => Key === "stage")?.Value;
  };

const parametersBy =
  (action: string, key: string) =>
  async (_: Item, { outsider, name }: Context) => {
    const reply = await outsider.query("rds", action, { [key]: name, Source: "user" });
    return itemsIn(reply, "Parameters", "Parameter").map((one) => `${one.ParameterName}=${one.ParameterValue}`);
  };

const password = ({ name }: Context) => secret(name, { password: "a-sample-password" }) as { kind: "Secret" };
const passwordRef = ({ name }: Context) => ({ name, namespace: "default", key: "password" });
const workMemory = (value: string) => ({ parameter: [{ name: "work_mem", value }] });

const cluster = (context: Context) => ({
  ...tagged(context),
  engine: "aurora-postgresql",
  masterUsername: "app",
  masterPasswordSecretRef: passwordRef(context),
  backupRetentionPeriod: 7,
  skipFinalSnapshot: true,
  applyImmediately: true,
});

export const samples: Sample[] = [
  {
    kind: "rds.Instance",
    version: "v1beta3",
    needs: (context) => [password(context)],
    fields: (context) => ({
      ...tagged(context),
      identifier: context.name,
      engine: "postgres",
      instanceClass: "db.t4g.micro",
      allocatedStorage: 20,
      username: "app",
      passwordSecretRef: passwordRef(context),
      skipFinalSnapshot: true,
      applyImmediately: true,
    }),
    change: retag,
    read: named("DescribeDBInstances", "DBInstances.DBInstance.DBInstanceIdentifier", stageAt("DBInstanceArn")),
  },
  {
    kind: "rds.Cluster",
    needs: (context) => [password(context)],
    fields: cluster,
    change: retag,
    read: named("DescribeDBClusters", "DBClusters.DBCluster.DBClusterIdentifier", stageAt("DBClusterArn")),
  },
  {
    kind: "rds.ClusterInstance",
    needs: (context) => [password(context), object("rds.Cluster", ref(context, "cluster").name, cluster(context))],
    fields: (context) => ({
      ...tagged(context),
      clusterIdentifierRef: ref(context, "cluster"),
      engine: "aurora-postgresql",
      instanceClass: "db.r6g.large",
    }),
    change: retag,
    read: named("DescribeDBInstances", "DBInstances.DBInstance.DBInstanceIdentifier", stageAt("DBInstanceArn")),
  },
  {
    kind: "rds.SubnetGroup",
    needs: subnets,
    fields: (context) => ({ ...tagged(context), description: "ours", subnetIdRefs: subnetRefs(context) }),
    // moto loses a group that is modified.
    change: retag,
    read: named(
      "DescribeDBSubnetGroups",
      "DBSubnetGroups.DBSubnetGroup.DBSubnetGroupName",
      stageAt("DBSubnetGroupArn"),
    ),
    kills: true,
  },
  {
    kind: "rds.ParameterGroup",
    fields: (context) => ({ ...tagged(context), family: "postgres16" }),
    // moto gives a parameter no source, so the provider never sees one.
    change: retag,
    read: named(
      "DescribeDBParameterGroups",
      "DBParameterGroups.DBParameterGroup.DBParameterGroupName",
      stageAt("DBParameterGroupArn"),
    ),
  },
  {
    kind: "rds.ClusterParameterGroup",
    fields: (context) => ({ ...tagged(context), family: "aurora-postgresql16", ...workMemory("8192") }),
    change: () => workMemory("4096"),
    read: named(
      "DescribeDBClusterParameterGroups",
      "DBClusterParameterGroups.DBClusterParameterGroup.DBClusterParameterGroupName",
      parametersBy("DescribeDBClusterParameters", "DBClusterParameterGroupName"),
    ),
    kills: true,
  },
];
