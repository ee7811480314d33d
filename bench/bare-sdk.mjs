// The calls of a no-change plan, through the AWS SDK and nothing else: the least time that such a plan could take.
import { DescribeTableCommand, DynamoDBClient, ListTagsOfResourceCommand } from "@aws-sdk/client-dynamodb";

const [region, parallel, ...names] = process.argv.slice(2);
const client = new DynamoDBClient({ region, maxAttempts: 1, cacheMiddleware: true });
// As the product does, so that the SDK's cache of endpoints is not keyed by table.
const { endpointProvider } = client.config;
client.config.endpointProvider = (parameters) => endpointProvider({ ...parameters, ResourceArn: undefined });
const remaining = names.values();

async function work() {
  for (const TableName of remaining) {
    const { Table } = await client.send(new DescribeTableCommand({ TableName }));
    await client.send(new ListTagsOfResourceCommand({ ResourceArn: Table.TableArn }));
  }
}

await Promise.all(Array.from({ length: Number(parallel) }, work));
client.destroy();
