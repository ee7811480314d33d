// The scripted provider's types. They have the real ones' names, so evenkeel's own table and rules apply to them.

export interface Field {
  key: string;
  /** A manifest's setting chooses one. Unless the field is required, the first is AWS's default, and is not declared. */
  values: readonly unknown[];
  required?: boolean;
  /** It keeps its value when it is left out. */
  computed?: boolean;
  /** AWS never returns it. */
  unreturned?: boolean;
}

export interface Type {
  kind: string;
  typeName: string;
  service: string;
  /** In the names of its actions. */
  noun: string;
  /** The argument that names it. Without one, or if it is renamable, AWS chooses its id. */
  name?: string;
  isRenamable?: boolean;
  fingerprint?: string;
  hasTags?: boolean;
  overwrites?: boolean;
  parent?: { slot: string; key: string; ref: string };
  constants?: Record<string, unknown>;
  /** A set of values, each of which is added by a call of its own. */
  members?: string;
  /** AWS returns it once, from the create. */
  generatedSecret?: string;
  /** In seconds. It takes no write meanwhile. */
  createTime?: number;
  /** `fixed` forces a replacement. A create sets `later` with a second call. No manifest declares `theirs`. */
  fields: Partial<Record<"fixed" | "plain" | "later" | "secret" | "theirs", Field>>;
}

const required = (key: string, ...values: unknown[]): Field => ({ key, values, required: true });
const optional = (key: string, ...values: unknown[]): Field => ({ key, values });
const computed = (key: string, ...values: unknown[]): Field => ({ key, values, computed: true });

/** Every secret begins with this. */
export const SECRET = "hunter2";

export const TYPES: Record<string, Type> = {
  role: {
    ...{ kind: "iam.Role", typeName: "aws_iam_role", service: "iam", noun: "Role" },
    ...{ name: "name", fingerprint: "unique_id", hasTags: true, members: "managed_policy_arns" },
    constants: { assume_role_policy: "{}" },
    fields: {
      fixed: required("path", "/a/", "/b/"),
      plain: optional("description", null, "one", "two"),
      theirs: optional("max_session_duration", 3600, 7200),
    },
  },
  policy: {
    ...{ kind: "iam.RolePolicy", typeName: "aws_iam_role_policy", service: "iam", noun: "RolePolicy" },
    ...{ name: "name", overwrites: true, parent: { slot: "role", key: "role", ref: "roleRef" } },
    fields: { plain: required("policy", '{"Id":"0"}', '{"Id":"1"}', '{"Id":"2"}') },
  },
  vpc: {
    ...{ kind: "ec2.VPC", typeName: "aws_vpc", service: "ec2", noun: "Vpc", hasTags: true },
    fields: {
      fixed: required("cidr_block", "10.0.0.0/16", "10.0.0.0/17"),
      later: computed("enable_dns_hostnames", false, true, false),
      theirs: optional("enable_dns_support", true, false),
    },
  },
  subnet: {
    ...{ kind: "ec2.Subnet", typeName: "aws_subnet", service: "ec2", noun: "Subnet", hasTags: true },
    parent: { slot: "vpc", key: "vpc_id", ref: "vpcIdRef" },
    fields: {
      fixed: required("cidr_block", "10.0.0.0/24", "10.0.1.0/24"),
      later: optional("map_public_ip_on_launch", false, true, false),
      theirs: optional("enable_dns64", false, true),
    },
  },
  key: {
    ...{ kind: "kms.Key", typeName: "aws_kms_key", service: "kms", noun: "Key", hasTags: true },
    fields: {
      fixed: required("key_usage", "ENCRYPT_DECRYPT", "SIGN_VERIFY"),
      plain: computed("description", "", "one", "two"),
      later: optional("enable_key_rotation", false, true, false),
      theirs: optional("is_enabled", true, false),
    },
  },
  login: {
    ...{ kind: "iam.AccessKey", typeName: "aws_iam_access_key", service: "iam", noun: "AccessKey" },
    generatedSecret: "secret",
    fields: { fixed: required("user", "ci", "cd"), later: optional("status", "Active", "Inactive", "Active") },
  },
  logs: {
    ...{ kind: "cloudwatchlogs.Group", typeName: "aws_cloudwatch_log_group", service: "logs", noun: "LogGroup" },
    ...{ name: "name", hasTags: true },
    fields: {
      fixed: required("log_group_class", "STANDARD", "INFREQUENT_ACCESS"),
      later: optional("retention_in_days", 0, 7, 30),
      theirs: optional("kms_key_id", null, "theirs"),
    },
  },
  handler: {
    ...{ kind: "lambda.Function", typeName: "aws_lambda_function", service: "lambda", noun: "Function" },
    ...{ name: "function_name", hasTags: true },
    constants: { role: "arn:aws:iam::111111111111:role/other" },
    fields: {
      plain: { ...required("s3_key", "0.zip", "1.zip", "2.zip"), unreturned: true },
      later: optional("reserved_concurrent_executions", -1, 1, 2),
      theirs: optional("memory_size", 128, 256),
    },
  },
  database: {
    ...{ kind: "rds.Instance", typeName: "aws_db_instance", service: "rds", noun: "DBInstance" },
    ...{ name: "identifier", isRenamable: true, fingerprint: "resource_id", hasTags: true, createTime: 25 },
    fields: {
      fixed: required("username", "admin", "root"),
      plain: required("instance_class", "db.t4g.micro", "db.t4g.small", "db.t4g.large"),
      later: computed("ca_cert_identifier", "rds-ca-0", "rds-ca-1", "rds-ca-2"),
      secret: { ...required("password", `${SECRET}-first`, `${SECRET}-second`), unreturned: true },
      theirs: optional("copy_tags_to_snapshot", false, true),
    },
  },
};

export const createActionOf = ({ overwrites, noun }: Type) => `${overwrites ? "Put" : "Create"}${noun}`;

export const fieldsOf = (type: Type) => Object.values(type.fields);

/** The arguments that cannot change in place. */
export const forcesNew = ({ name, isRenamable, parent, fields }: Type) =>
  [isRenamable ? undefined : name, parent?.key, fields.fixed?.key].filter((key) => key !== undefined);
