import { object } from "../../support/rig.ts";
import { policyOf } from "../../support/samples.ts";
import { ACCOUNT, named, valueAt } from "../reads.ts";
import { type Context, type Sample, unlessMissing } from "../samples.ts";

const EMPTY_ZIP = "UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA==";

const lambda = async ({ outsider }: Context, method: string, path: string, input?: object) =>
  JSON.parse(
    (await outsider.send("lambda", method, path, input && JSON.stringify(input), {
      "content-type": "application/json",
    })) || "{}",
  );
const pathOf = ({ name }: Context, version = "2015-03-31") => `/${version}/functions/${name}`;

const code = ({ name, region }: Context) => [
  object("s3.Bucket", name, { region }),
  object("s3.Object", name, { region, bucketRef: { name }, key: "code.zip", contentBase64: EMPTY_ZIP }),
];
const lambdaRole = ({ name }: Context) =>
  object("iam.Role", name, {
    assumeRolePolicy: policyOf({ Action: "sts:AssumeRole", Principal: { Service: "lambda.amazonaws.com" } }),
  });
const functionFields = ({ name, region }: Context) => ({
  region,
  roleRef: { name },
  s3BucketRef: { name },
  s3Key: "code.zip",
  runtime: "python3.12",
  handler: "main.handle",
  timeout: 10,
  tags: { team: "a" },
});
const withFunction = (c: Context) => [
  lambdaRole(c),
  object("lambda.Function", c.name, {
    region: c.region,
    roleRef: { name: c.name },
    packageType: "Image",
    imageUri: `${ACCOUNT}.dkr.ecr.${c.region}.amazonaws.com/app:1`,
  }),
];

export const samples: Sample[] = [
  {
    kind: "lambda.Function",
    needs: (c) => [...code(c), lambdaRole(c)],
    fields: functionFields,
    read: (c) => valueAt(lambda(c, "GET", pathOf(c)), "Configuration.Timeout"),
    change: () => ({ timeout: 99 }),
    tamper: (c) => lambda(c, "PUT", `${pathOf(c)}/configuration`, { Timeout: 99 }),
  },
  {
    kind: "lambda.Alias",
    needs: withFunction,
    fields: ({ region, name }) => ({
      region,
      functionNameRef: { name },
      functionVersion: "$LATEST",
      description: "ours",
    }),
    read: (c) => valueAt(lambda(c, "GET", `${pathOf(c)}/aliases/${c.name}`), "Description"),
    change: () => ({ description: "theirs" }),
    tamper: (c) => lambda(c, "PUT", `${pathOf(c)}/aliases/${c.name}`, { Description: "theirs" }),
  },
  {
    kind: "lambda.Permission",
    needs: withFunction,
    fields: ({ region, name }) => ({
      region,
      functionNameRef: { name },
      statementId: "sns",
      action: "lambda:InvokeFunction",
      principal: "sns.amazonaws.com",
    }),
    read: async (c) =>
      (await valueAt(lambda(c, "GET", `${pathOf(c)}/policy`), "Policy")).flatMap(
        (text) => JSON.parse(String(text)).Statement,
      ),
    tamper: (c) => lambda(c, "DELETE", `${pathOf(c)}/policy/sns`),
  },
  {
    kind: "lambda.FunctionURL",
    needs: withFunction,
    fields: ({ region, name }) => ({
      region,
      functionNameRef: { name },
      authorizationType: "AWS_IAM",
      cors: [{ maxAge: 60 }],
    }),
    read: (c) => valueAt(lambda(c, "GET", `${pathOf(c, "2021-10-31")}/url`), "Cors.MaxAge"),
    change: () => ({ cors: [{ maxAge: 5 }] }),
  },
  {
    kind: "lambda.FunctionEventInvokeConfig",
    needs: withFunction,
    fields: ({ region, name }) => ({
      region,
      functionName: name,
      maximumRetryAttempts: 1,
      maximumEventAgeInSeconds: 600,
    }),
    read: (c) =>
      valueAt(lambda(c, "GET", `${pathOf(c, "2019-09-25")}/event-invoke-config`), "MaximumEventAgeInSeconds"),
    // moto keeps the first configuration, whatever is put later.
    tamper: (c) => lambda(c, "DELETE", `${pathOf(c, "2019-09-25")}/event-invoke-config`),
  },
  {
    kind: "lambda.LayerVersion",
    needs: code,
    fields: ({ region, name }) => ({
      region,
      layerName: name,
      s3BucketRef: { name },
      s3Key: "code.zip",
      description: name,
    }),
    read: async (c) => {
      const [reply] = await unlessMissing(lambda(c, "GET", `/2018-10-31/layers/${c.name}/versions`));
      return named((reply as { LayerVersions?: [] } | undefined)?.LayerVersions, "Description", c.name);
    },
    idFromAws: true,
  },
];
