// Says what a file is, when it is given to -f and is no manifest. It is asked only about files that cannot be used.

const IMPORT = 'To take over what it made, see "evenkeel import --help".';
const REWRITE = `Declare its resources in manifests, or in a program that imports "evenkeel" (docs/reference/programs.md). ${IMPORT}`;
const RENDERED = 'Pipe its output into "-f -".';

interface Format {
  readonly name?: RegExp;
  /** All must match. */
  readonly text?: readonly RegExp[];
  readonly is: string;
  readonly remedy: string;
}

/** A key at the left margin of YAML, or anywhere in JSON. */
const key = (name: string): RegExp => new RegExp(`(^(${name})|"(${name})")[ \\t]*:`, "m");
const WORKSPACE = "Put the module in a Workspace, inline or by its Git URL (docs/reference/workspaces.md).";

/** The first that fits is taken, so the more particular come first. */
const FORMATS: readonly Format[] = [
  { text: [/^SQLite format 3/], is: "an SQLite database", remedy: "If it is evenkeel's state, give it to --state." },
  {
    name: /^\.evenkeel\.ya?ml$/,
    is: "evenkeel's project file",
    remedy: "Leave it out of -f. The command reads it from the working folder.",
  },
  {
    text: [/"kind":\s*"evenkeel-state"/],
    is: "an export of evenkeel's state",
    remedy: 'Give it to "evenkeel state import".',
  },
  { text: [/"kind":\s*"evenkeel-plan"/], is: "a saved plan", remedy: 'Give it to "evenkeel apply --plan".' },
  {
    name: /\.(zip|tgz|gz|tar)$/i,
    is: "an archive",
    remedy: 'Unpack it, or for a chart pipe "helm template" into "-f -".',
  },
  { name: /\.tfplan$|^tfplan$/, is: "a Terraform plan", remedy: WORKSPACE },
  {
    name: /\.tfvars(\.json)?$/,
    is: "a file of Terraform variables",
    remedy: "Give them to a Workspace, as vars or varFiles (docs/reference/workspaces.md).",
  },
  { name: /\.(tf|tofu)(\.json)?$|\.hcl$/, is: "Terraform or OpenTofu configuration", remedy: WORKSPACE },
  {
    text: [/^(resource|data) "[\w-]+" "[\w-]+" \{|^terraform \{/m],
    is: "Terraform or OpenTofu configuration",
    remedy: WORKSPACE,
  },
  { text: [key("terraform_version")], is: "a Terraform state or plan", remedy: IMPORT },
  { name: /^Pulumi\.(ya?ml|json)$/, is: "a Pulumi project", remedy: REWRITE },
  {
    name: /^Pulumi\..+\.(ya?ml|json)$/,
    is: "the settings of a Pulumi stack",
    remedy: "Give -f manifests or an evenkeel program instead.",
  },
  { name: /^cdk\.json$/, is: "the settings of an AWS CDK app", remedy: REWRITE },
  { name: /^serverless\.ya?ml$/, is: "a Serverless Framework service", remedy: REWRITE },
  {
    text: [key("AWSTemplateFormatVersion|Resources"), /AWS::|AWSTemplateFormatVersion/],
    is: "a CloudFormation template",
    remedy: `Declare each of its Resources as a Cloud Control Resource, with Type as typeName and Properties as desiredState (docs/reference/cloud-control.md). ${IMPORT}`,
  },
  { name: /^(Chart|values([.-].+)?)\.ya?ml$/, is: "part of a Helm chart", remedy: `Run "helm template". ${RENDERED}` },
  { name: /^(docker-)?compose\.ya?ml$/, is: "a Docker Compose file", remedy: "Give -f manifests instead." },
  {
    name: /^(package|tsconfig)\.json$/,
    is: "the settings of a Node project",
    remedy: "Give -f the program's own .ts or .js file.",
  },
  {
    name: /\.(jsonnet|cue|k|pkl|dhall)$/,
    is: "written in a configuration language",
    remedy: `Render it as YAML. ${RENDERED}`,
  },
  { name: /\.(py|go|java|cs|rb|sh)$/, text: [/pulumi/i], is: "a Pulumi program", remedy: REWRITE },
  { name: /\.(py|go|java|cs|rb|sh)$/, text: [/aws_?cdk|Amazon\.CDK/], is: "an AWS CDK app", remedy: REWRITE },
  {
    name: /\.(py|go|java|cs|rb|sh)$/,
    is: "a program that is not TypeScript or JavaScript",
    remedy: `If it prints manifests, run it. ${RENDERED}`,
  },
  { text: [/^\s*<(!doctype html|html)/i], is: "a web page", remedy: "Download the raw file instead." },
  {
    text: [key("Statement"), key("Effect")],
    is: "a policy document",
    remedy: "Put it in the manifest of the resource that it belongs to.",
  },
];

/** A format shows itself early, and the rest of a file may be huge. */
const EXAMINED = 256 * 1024;

/** Undefined if it is no format that is known. */
export function describeFile(file: string, text = ""): string | undefined {
  const [base, start] = [file.replace(/^.*[/\\]/, ""), text.slice(0, EXAMINED)];
  const format = FORMATS.find(
    ({ name, text: signs = [] }) => (name?.test(base) ?? true) && signs.every((sign) => sign.test(start)),
  );
  return format && `is ${format.is}, not a manifest. ${format.remedy}`;
}

const FRAMEWORKS: readonly (readonly [packages: string, is: string, remedy: string])[] = [
  ["@pulumi/", "a Pulumi program", REWRITE],
  ["aws-cdk-lib|@aws-cdk/(?!aws-service-spec)", "an AWS CDK app", REWRITE],
  ["cdktf|@cdktf/", "a CDK for Terraform app", REWRITE],
  ["cdk8s", "a cdk8s app", `Run "cdk8s synth --stdout". ${RENDERED}`],
];

/** Takes a program's source, or an error with its stack, and goes by the packages that it names. */
export function describeProgram(text: string): string | undefined {
  const before = String.raw`(\b(from|import|require|module)\s*\(?\s*["']|node_modules/)`;
  const [, is, remedy] = FRAMEWORKS.find(([packages]) => new RegExp(`${before}(${packages})`).test(text)) ?? [];
  return is && `is ${is}, which evenkeel does not run. ${remedy}`;
}

/** The files by which a folder is known to be another tool's project. */
export const PROJECT_FILE = /^(Pulumi\.ya?ml|cdk\.json|serverless\.ya?ml|Chart\.yaml|.+\.(tf|tofu))$/;
