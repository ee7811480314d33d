/** The IAM actions that a DynamoDB state needs on its table. Each list is in addition to those above it. */
export const DYNAMODB_STATE_ACTIONS = {
  read: ["dynamodb:DescribeTable", "dynamodb:GetItem", "dynamodb:Query"],
  write: ["dynamodb:DeleteItem", "dynamodb:PutItem", "dynamodb:UpdateItem"],
  /** Only until the table exists. */
  create: ["dynamodb:CreateTable"],
} as const;
