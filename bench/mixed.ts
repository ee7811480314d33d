// A no-change plan of IAM, EC2 and SQS resources beside OpenTofu's. Both use the same provider binary, against moto.
import { execFileSync } from "node:child_process";
import { prefix } from "../test/support/opentofu.ts";
import { namesOf, openTofuWith, REGION, type TofuResource } from "./contenders.ts";
import { type Command, measure, measureInTurn, mediansOf, reportLead } from "./measure.ts";
import { manifestOf, projectOf, TRUST, withMoto } from "./moto.ts";
import { PROGRAM } from "./processes.ts";

const RUNS = 3;
const VPCS = 10;
const POLICY = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sqs:SendMessage", Resource: "*" }],
});
const [region, tags] = [REGION, { team: "shop" }];

/** One resource, as each tool declares it. */
interface Pair extends TofuResource {
  readonly manifest: object;
}

function pairs(
  count: number,
  kind: string,
  type: string,
  fieldsOf: (name: string, at: number) => [ours: object, theirs: object],
): Pair[] {
  return namesOf(type.replaceAll("_", "-").slice("aws-".length), count).map((name, at) => {
    const [ours, fields] = fieldsOf(name, at);
    return { type, name, fields, manifest: manifestOf(kind, name, ours) };
  });
}

const vpcRef = (at: number): object => ({ region, vpcIdRef: { name: `vpc-${at % VPCS}` }, tags });
const vpcId = (at: number): object => ({ vpc_id: `\${aws_vpc.vpc-${at % VPCS}.id}`, tags });

const ESTATE = [
  ...pairs(VPCS, "ec2.VPC", "aws_vpc", (_, at) => [
    { region, cidrBlock: `10.${at}.0.0/16`, tags },
    { cidr_block: `10.${at}.0.0/16`, tags },
  ]),
  ...pairs(90, "ec2.Subnet", "aws_subnet", (_, at) => {
    const block = `10.${at % VPCS}.${at}.0/24`;
    return [
      { ...vpcRef(at), cidrBlock: block },
      { ...vpcId(at), cidr_block: block },
    ];
  }),
  ...pairs(100, "ec2.SecurityGroup", "aws_security_group", (name, at) => [
    { ...vpcRef(at), name, description: name },
    { ...vpcId(at), name, description: name },
  ]),
  ...pairs(100, "iam.Role", "aws_iam_role", (name) => [
    { assumeRolePolicy: TRUST, tags },
    { name, assume_role_policy: TRUST, tags },
  ]),
  ...pairs(50, "iam.Policy", "aws_iam_policy", (name) => [
    { policy: POLICY, tags },
    { name, policy: POLICY, tags },
  ]),
  ...pairs(50, "iam.RolePolicyAttachment", "aws_iam_role_policy_attachment", (_, at) => [
    { roleRef: { name: `iam-role-${at}` }, policyArnRef: { name: `iam-policy-${at}` } },
    { role: `\${aws_iam_role.iam-role-${at}.name}`, policy_arn: `\${aws_iam_policy.iam-policy-${at}.arn}` },
  ]),
  ...pairs(100, "sqs.Queue", "aws_sqs_queue", (name) => [
    { region, name, tags },
    { name, tags },
  ]),
];

/** By each object's name, the id under which OpenTofu imports what evenkeel has made. */
function idsIn({ cwd, env }: Command): Map<string, string> {
  const status = execFileSync(process.execPath, [PROGRAM, "status", "--json"], {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const items: { metadata: { name: string }; status: { atProvider: Record<string, string> } }[] =
    JSON.parse(status).items;
  return new Map(
    items.map(
      ({
        metadata,
        status: {
          atProvider: { id = "", role, policyArn },
        },
      }) => [metadata.name, policyArn ? `${role}/${policyArn}` : id],
    ),
  );
}

export function reportMixed(scratch: string): Promise<void> {
  return withMoto(async (endpoint, log) => {
    const evenkeel = projectOf(
      scratch,
      endpoint,
      ESTATE.map(({ manifest }) => manifest),
    );
    await measure(evenkeel("apply", "--yes"));
    const ids = idsIn(evenkeel());
    const tofu = openTofuWith(
      { scratch, endpoint },
      prefix ?? "",
      ESTATE.map((pair) => ({ ...pair, id: ids.get(pair.name) })),
    );
    for (const command of [tofu.init, tofu.apply]) await measure(command);
    const [ours = [], theirs = []] = await measureInTurn(
      RUNS,
      () => [evenkeel("plan", "--detailed-exitcode"), tofu.plan],
      log,
    );
    reportLead(`No-change plan, ${ESTATE.length} IAM, EC2 and SQS resources`, ours, theirs);
    console.log(`  That is ${(mediansOf(ours).cpuSeconds / mediansOf(theirs).cpuSeconds).toFixed(2)} of the CPU.`);
  });
}
