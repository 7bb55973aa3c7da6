AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Errandry. The embedded runtime reads its routes, schedule, workflow and table from this file too.

Parameters:
  MailFrom:
    Type: String
    Description: The sender of all mail. SES must have verified it.
  StaffEmails:
    Type: String
    Description: Who may sign in as staff, separated by commas.
  DomainName:
    Type: String
    Default: ""
    AllowedPattern: "[a-z0-9.-]*"
    Description: A domain of its own. Each account then also has a host below it, for MCP.
  CertificateArn:
    Type: String
    Default: ""
    Description: With DomainName, an ACM certificate of this region for that name and for *.DomainName.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is mailed when an alarm goes off. They must confirm the subscription.
  RequestsPerSecond:
    Type: Number
    Default: 200
    MinValue: 1
    Description: The most that any one route takes, from everyone together.
  LegacySse:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Serve MCP's old SSE transport at a URL of its own. Each stream bills for as long as it is open.
  Network:
    Type: String
    AllowedValues: [BaseSepolia, Base]
    Description: It can never change, once the stack has run.
  RpcUrl:
    Type: String
    NoEcho: true
    AllowedPattern: "https://.+"
    Description: A node of that network, which keeps the state of its finalized block.
  GasFeeCents:
    Type: String
    Default: "5"
    AllowedPattern: "[0-9]{1,2}"
    Description: The flat fee on a payout.
  DailyPayoutCeilingUsd:
    Type: String
    Default: "10000"
    AllowedPattern: "[1-9][0-9]{0,8}"
    Description: The most that is signed in a day, in payouts to everyone together.
  ModelId:
    Type: String
    Default: us.anthropic.claude-haiku-5-5
    Description: A Bedrock vision model or inference profile, for proof and screening. Empty for none.
  ModelReplyMode:
    Type: String
    Default: tool
    AllowedValues: [tool, json_schema, text]
    Description: How that model is asked for JSON.

Mappings:
  Networks:
    Base: {Usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"}
    BaseSepolia: {Usdc: "0x036CbD53842c5426634e7929541eC2318f3dCF7e"}

Conditions:
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasSse: !Equals [!Ref LegacySse, "true"]

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref CertificateArn, ""]], AssertDescription: DomainName needs CertificateArn.}

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: app.handler
    MemorySize: 512
    Timeout: 29
    Layers: [!Ref CoreLayer]
    LoggingConfig: {LogGroup: !Ref FunctionLog}
    Environment:
      Variables:
        TABLE_NAME: !Ref Table
        BUCKET_NAME: !Ref Bucket
        ROOT_SECRET_ARN: !Ref RootSecret
        MAIL_FROM: !Ref MailFrom
        STAFF_EMAILS: !Ref StaffEmails
        PUBLIC_URL: !If [HasDomain, !Sub "https://${DomainName}", ""]
        ACCOUNTS_ORIGIN: !If [HasDomain, !Sub "https://${DomainName}", ""]
        USDC_ADDRESS: !FindInMap [Networks, !Ref Network, Usdc]
        MODEL_ID: !Ref ModelId
        MODEL_REPLY_MODE: !Ref ModelReplyMode
        GAS_FEE_CENTS: !Ref GasFeeCents
        DAILY_PAYOUT_CEILING_USD: !Ref DailyPayoutCeilingUsd

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: lookup_pk, AttributeType: S}
        - {AttributeName: lookup_sk, AttributeType: S}
        - {AttributeName: due_pk, AttributeType: S}
        - {AttributeName: due_sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: lookup
          KeySchema: [{AttributeName: lookup_pk, KeyType: HASH}, {AttributeName: lookup_sk, KeyType: RANGE}]
          Projection: {ProjectionType: ALL}
        - IndexName: due
          KeySchema: [{AttributeName: due_pk, KeyType: HASH}, {AttributeName: due_sk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [kind]}
      TimeToLiveSpecification: {AttributeName: expires_s, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      DeletionProtectionEnabled: true
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      # Any origin, since naming the API's would be a cycle. The signature in a URL is what lets a request in.
      CorsConfiguration:
        CorsRules: [{AllowedMethods: [PUT], AllowedOrigins: ["*"], AllowedHeaders: [content-type], MaxAge: 3600}]
      OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}
      BucketEncryption: {ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]}
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          # Longer than any task lives. The Guardian keeps what it checked under proofs/.
          - {Status: Enabled, Prefix: uploads/, ExpirationInDays: 120, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          # As far back as the table can be restored.
          - Status: Enabled
            ExpiredObjectDeleteMarker: true
            NoncurrentVersionExpiration: {NoncurrentDays: 35}
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: "s3:*"
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Never rotate it: the receipt key, OAuth's keys and the seals on stored secrets are derived from it.
  RootSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  # Its address holds everyone's money, and the key cannot be exported or replaced.
  TreasuryKey:
    Type: AWS::KMS::Key
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      KeySpec: ECC_SECG_P256K1
      KeyUsage: SIGN_VERIFY
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}, Action: "kms:*", Resource: "*"}
          # Not even an administrator signs, short of first changing this policy, which CloudTrail records.
          - Effect: Deny
            Principal: "*"
            Action: kms:Sign
            Resource: "*"
            Condition:
              ArnNotLike:
                aws:PrincipalArn: [!GetAtt PayoutRole.Arn, !Sub "arn:${AWS::Partition}:sts::${AWS::AccountId}:assumed-role/${PayoutRole}/*"]

  # Named here, so that the key's policy can name it without a cycle.
  PayoutRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"]

  SignPayouts:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [!Ref PayoutRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "kms:Sign", Resource: !GetAtt TreasuryKey.Arn}
          - Effect: Allow
            Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
            Resource: !GetAtt Table.Arn

  # The $default stage, because a stage in the path would break signed requests.
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestsPerSecond}
      # The route and not the URL, which can hold a sign-in token. request_id is the one in the function's own lines.
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLog.Arn
        Format: '{"time":"$context.requestTime","api_request_id":"$context.requestId","request_id":"$context.integration.requestId","route":"$context.routeKey","status":"$context.status","latency_ms":"$context.responseLatency","source":"$context.identity.sourceIp"}'

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata: {cfn-lint: {config: {ignore_checks: [W1030]}}}  # The rule above rules out the empty default.
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations: [{CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}]

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties: {ApiId: !Ref Api, DomainName: !Ref Domain, Stage: !Ref Api.Stage}

  AccountsDomain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata: {cfn-lint: {config: {ignore_checks: [W1030]}}}  # The rule above rules out the empty default.
    Properties:
      DomainName: !Sub "*.${DomainName}"
      DomainNameConfigurations: [{CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}]

  AccountsDomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties: {ApiId: !Ref Api, DomainName: !Ref AccountsDomain, Stage: !Ref Api.Stage}

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, ContextPath: infra, WorkingDirectory: .}

  ImagingLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/imaging
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, ContextPath: infra, WorkingDirectory: .}

  ChainLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/chain
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, ContextPath: infra, WorkingDirectory: .}

  McpLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/mcp
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, ContextPath: infra, WorkingDirectory: .}

  EmbeddingLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/embedding
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, ContextPath: infra, WorkingDirectory: .}

  RegisterFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/register
      Policies: [!Ref UseTable]
      Events:
        RegisterAgent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/agents/register}}
        RegisterOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/operator/register}}
        RequestLink: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/auth/link}}
        Confirm: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/auth/confirm}}
        SignOut: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/auth/sign-out}}

  PostTaskFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/post_task
      Policies: [!Ref UseTable, !Ref ReadRootSecret, !Ref AskModel, !Ref FindAddresses]
      Events:
        PostTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/tasks}}

  EstimatesFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/estimates
      Policies: [!Ref UseTable, !Ref AskModel]
      Events:
        AcceptTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/accept"}}
        ApproveEstimate: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/estimate/approve"}}
        RejectEstimate: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/estimate/reject"}}

  SubmitProofFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/submit_proof
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref TakeUploads]
      Events:
        RequestUpload: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/uploads"}}
        SubmitProof: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/proof"}}

  TasksFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/tasks
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref ShowProof, !Ref ReadRootSecret, !Ref AskModel]
      Events:
        ListTasks: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/tasks}}
        GetTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/tasks/{task_id}"}}
        AssignOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/assign"}}
        CancelTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/cancel"}}
        ReleasePayment: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/release"}}
        RejectProof: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/reject"}}
        RateOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/rating"}}
        SendMessage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/messages"}}
        ListMessages: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/tasks/{task_id}/messages"}}
        ListApprovals: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/approvals}}
        GetApproval: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/approvals/{approval_id}"}}
        Approve: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/approvals/{approval_id}/approve"}}
        Deny: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/approvals/{approval_id}/deny"}}
        GetReceipt: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/tasks/{task_id}/receipt"}}
        GetReceiptKeys: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/receipt-keys}}
        GetTimeline: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/tasks/{task_id}/timeline"}}
        RetrieveCredential: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/retrieve-credential"}}

  CampaignsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/campaigns
      MemorySize: 1769
      Policies: [!Ref UseTable, !Ref ShowProof, !Ref ReadRootSecret, !Ref AskModel, !Ref FindAddresses]
      Events:
        PostCampaign: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/campaigns}}
        ListCampaigns: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/campaigns}}
        GetCampaign: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/campaigns/{campaign_id}"}}
        GetCampaignResults: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/campaigns/{campaign_id}/results"}}
        ListCampaignTexts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/staff/campaigns/{campaign_id}/rows"}}
        ReleaseCampaign: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/campaigns/{campaign_id}/release"}}
        CancelCampaign: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/campaigns/{campaign_id}/cancel"}}
        GetTrip: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/operator/tasks/{task_id}/trip"}}
        TakeTrip: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/operator/trips}}

  OperatorsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/operators
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref ShowProof]
      Events:
        ListOperatorTasks: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/operator/tasks}}
        GetOperatorTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/operator/tasks/{task_id}"}}
        Withdraw: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/withdraw"}}
        Dispute: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/dispute"}}
        ReportTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/report"}}
        RateRequester: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/rating"}}
        SendOperatorMessage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tasks/{task_id}/messages"}}
        ListOperatorMessages: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/operator/tasks/{task_id}/messages"}}
        ListApplicants: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/operators}}
        ApproveOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/operators/{operator_id}/approve"}}
        GetProfile: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/operator/profile}}
        SetProfile: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: /api/v1/operator/profile}}
        GetEarnings: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/operator/earnings}}
        IssueOperatorToken: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/operator/tokens}}
        ListOperatorTokens: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/operator/tokens}}
        RevokeOperatorToken: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/operator/tokens/{token_id}/revoke"}}
        ListStaffTasks: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/tasks}}
        GetStaffTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/staff/tasks/{task_id}"}}
        ApproveTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/tasks/{task_id}/approve"}}
        DenyTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/tasks/{task_id}/deny"}}
        ResolveDispute: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/tasks/{task_id}/resolve"}}
        EscalateTask: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/tasks/{task_id}/escalate"}}
        RetryParkedEvents: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/staff/events/retry}}
        FindPeople: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/people}}
        GetAccount: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/staff/accounts/{agent_id}"}}
        GetOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/staff/operators/{operator_id}"}}
        SuspendAccount: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/accounts/{agent_id}/suspend"}}
        ReinstateAccount: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/accounts/{agent_id}/reinstate"}}
        SuspendOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/operators/{operator_id}/suspend"}}
        ReinstateOperator: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/operators/{operator_id}/reinstate"}}

  AccountsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/accounts
      Policies: [!Ref UseTable]
      Events:
        GetBalance: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/agents/balance}}
        SetLimits: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/api/v1/staff/accounts/{agent_id}/limits"}}
        SetAllowedDomains: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/api/v1/staff/accounts/{agent_id}/domains"}}
        IssueDelegation: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/delegations}}
        ListDelegations: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/delegations}}
        ChangeDelegation: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PATCH, Path: "/api/v1/delegations/{delegation_id}"}}
        RotateKey: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/delegations/{delegation_id}/rotate"}}
        RevokeDelegation: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/delegations/{delegation_id}/revoke"}}
        GetAuditLog: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/audit}}
        Health: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/health}}
        Openapi: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/openapi.json}}
        WhoAmI: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/me}}
        ListCategories: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/categories}}
        GetStaffLog: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/audit}}

  UpdatesFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/updates
      Policies: [!Ref UseTable]
      Events:
        GetUpdates: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/updates}}
        ListWebhooks: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/tasks/{task_id}/webhooks"}}
        ResendWebhook: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/tasks/{task_id}/webhooks/{delivery_id}/resend"}}

  McpFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp
      MemorySize: 1024
      Layers: [!Ref McpLayer]
      Environment:
        Variables:
          DEPOSITS_FUNCTION_ARN: !GetAtt DepositsFunction.Arn
          SEARCH_FUNCTION_ARN: !GetAtt SearchFunction.Arn
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref TakeUploads, !Ref ShowProof, !Ref ReadRootSecret, !Ref AskModel, !Ref FindAddresses, !Ref ReachHeavyTools]
      Events:
        Post: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /mcp}}
        Get: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /mcp}}
        Delete: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: /mcp}}

  # An HTTP API cannot stream. The second layer is AWS's Lambda Web Adapter.
  SseFunction:
    Type: AWS::Serverless::Function
    Condition: HasSse
    Metadata: {Routes: [GET /sse, POST /messages]}
    Properties:
      CodeUri: functions/sse
      MemorySize: 512
      Handler: run.sh
      Timeout: 900
      ReservedConcurrentExecutions: 50
      FunctionUrlConfig: {AuthType: NONE, InvokeMode: RESPONSE_STREAM}
      Layers: [!Ref McpLayer, !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:753240598075:layer:LambdaAdapterLayerArm64:26"]
      Environment:
        Variables:
          AWS_LAMBDA_EXEC_WRAPPER: /opt/bootstrap
          AWS_LWA_INVOKE_MODE: response_stream
          AWS_LWA_PORT: "8080"
          PUBLIC_URL: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
          DEPOSITS_FUNCTION_ARN: !GetAtt DepositsFunction.Arn
          SEARCH_FUNCTION_ARN: !GetAtt SearchFunction.Arn
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref TakeUploads, !Ref ShowProof, !Ref ReadRootSecret, !Ref AskModel, !Ref FindAddresses, !Ref ReachHeavyTools]

  RunsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/runs
      MemorySize: 1024
      Layers: [!Ref McpLayer]
      Environment:
        Variables:
          DEPOSITS_FUNCTION_ARN: !GetAtt DepositsFunction.Arn
          SEARCH_FUNCTION_ARN: !GetAtt SearchFunction.Arn
      Policies: [!Ref UseTable, !Ref SeeUploads, !Ref ShowProof, !Ref ReadRootSecret, !Ref AskModel, !Ref FindAddresses, !Ref ReachHeavyTools]

  OauthFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/oauth
      Policies: [!Ref UseTable, !Ref ReadRootSecret]
      Events:
        Resource: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /.well-known/oauth-protected-resource}}
        McpResource: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /.well-known/oauth-protected-resource/mcp}}
        SseResource: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /.well-known/oauth-protected-resource/sse}}
        Server: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /.well-known/oauth-authorization-server}}
        Register: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /oauth/register}}
        Device: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /oauth/device}}
        Token: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /oauth/token}}
        Revoke: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /oauth/revoke}}

  MeshFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mesh
      MemorySize: 1024
      Layers: [!Ref McpLayer]
      Policies: [!Ref UseTable, !Ref ReadRootSecret]
      Events:
        SaveWorkflow: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/workflows}}
        SaveAgent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/agents}}
        ConnectServer: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/servers}}
        RefreshServer: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/servers/refresh}}
        InstallPack: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/packs}}
        CallMeshTool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/call}}
        CanonCheck: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/canon/check}}
        CanonScaffoldDoc: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/canon/scaffold}}

  MeshListFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mesh_list
      Policies: [!Ref UseTable]
      Events:
        ListMeshTools: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/mesh/tools}}
        ListMesh: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/mesh}}
        GetMcpEndpoint: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/mesh/endpoint}}
        RemoveFromMesh: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/remove}}
        ApproveServerTools: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/mesh/servers/approve}}

  LiveFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/live
      Policies: [!Ref UseTable]
      Events:
        ListRuns: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/runs}}
        ListRunQuestions: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/run-questions}}
        GetRun: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/runs/{run_id}"}}
        StopRun: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/runs/{run_id}/stop"}}
        ResumeRun: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/runs/{run_id}/resume"}}
        AnswerRun: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/runs/{run_id}/answer"}}
        CreateLiveSession: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/live/sessions}}
        ListLiveSessions: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/live/sessions}}
        GetLiveSession: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/v1/live/sessions/{session_id}"}}
        CloseLiveSession: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/live/sessions/{session_id}/close"}}
        ProposeIntent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/live/sessions/{session_id}/intents"}}
        OverrideLiveSession: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/live/sessions/{session_id}/override"}}

  WebFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/web
      MemorySize: 1024
      Environment: {Variables: {DEPOSITS_FUNCTION_ARN: !GetAtt DepositsFunction.Arn, MESH_FUNCTION_ARN: !GetAtt MeshFunction.Arn}}
      Policies:
        - !Ref UseTable
        - !Ref SeeUploads
        - !Ref TakeUploads
        - !Ref ShowProof
        - !Ref ReadRootSecret
        - !Ref AskModel
        - LambdaInvokePolicy: {FunctionName: !Ref DepositsFunction}
        - LambdaInvokePolicy: {FunctionName: !Ref MeshFunction}
      Events:
        EverythingElse: {Type: HttpApi, Properties: {ApiId: !Ref Api}}

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/search
      MemorySize: 1769
      Layers: [!Ref EmbeddingLayer]
      Environment: {Variables: {EMBEDDING_MODEL_DIR: /opt/minilm}}
      Policies:
        - !Ref UseTable
        - !Ref FindAddresses
        - Statement:
            - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "${Bucket.Arn}/directory/*"}
            - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
      Events:
        SearchOperators: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/operators/search}}

  IndexFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/index
      MemorySize: 1769
      Timeout: 58
      Layers: [!Ref EmbeddingLayer]
      Environment: {Variables: {EMBEDDING_MODEL_DIR: /opt/minilm}}
      Policies:
        - !Ref UseTable
        - Statement:
            - {Effect: Allow, Action: ["s3:GetObject", "s3:PutObject"], Resource: !Sub "${Bucket.Arn}/directory/*"}
            - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  WalletsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/wallets
      Policies: [!Ref UseTable]
      Events:
        GetDepositAddress: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/agents/deposit-address}}
        RequestWalletChallenge: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/agents/wallet/challenge}}
        ListHeldDeposits: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/deposits}}
        AssignDeposit: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/deposits/{deposit_id}/assign"}}
        KeepAsTopUp: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/deposits/{deposit_id}/top-up"}}
        SetPayoutAddress: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: /api/v1/agents/payout-address}}
        SetOperatorWallet: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: /api/v1/operator/wallet}}
        SetFeesAddress: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: /api/v1/staff/treasury/payout-address}}
        RequestPayout: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/agents/payout}}
        RequestOperatorPayout: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/operator/payout}}
        WithdrawFees: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/staff/treasury/payout}}
        ListPayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/agents/payouts}}
        ListOperatorPayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/operator/payouts}}
        ListFeePayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/treasury/payouts}}
        ListOpenPayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/payouts}}
        ReturnPayout: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/api/v1/staff/payouts/{payout_id}/return"}}
        StopPayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/staff/treasury/stop}}
        ResumePayouts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/staff/treasury/resume}}

  DepositsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/deposits
      MemorySize: 1024
      Layers: [!Ref ChainLayer]
      Environment: {Variables: {RPC_URL: !Ref RpcUrl}}
      Policies: [!Ref UseTable]
      Events:
        BindWallet: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: /api/v1/agents/wallet}}
        FundAccount: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/agents/deposit/usdc}}
        GetTreasury: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/v1/staff/treasury}}
        BookTransfer: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/v1/staff/payouts/book}}

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reconcile
      Timeout: 58
      Layers: [!Ref ChainLayer]
      Environment: {Variables: {RPC_URL: !Ref RpcUrl, TREASURY_KEY_ARN: !GetAtt TreasuryKey.Arn}}
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Policies:
        - !Ref UseTable
        - Statement: [{Effect: Allow, Action: "kms:GetPublicKey", Resource: !GetAtt TreasuryKey.Arn}]
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  # The only one that can sign, and it has no route.
  PayoutFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/payout
      Timeout: 58
      Layers: [!Ref ChainLayer]
      Environment: {Variables: {RPC_URL: !Ref RpcUrl, TREASURY_KEY_ARN: !GetAtt TreasuryKey.Arn}}
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Role: !GetAtt PayoutRole.Arn
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  AuditFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/audit
      MemorySize: 1769
      Timeout: 900
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Policies:
        - !Ref UseTable
        - Statement: [{Effect: Allow, Action: "dynamodb:Scan", Resource: !GetAtt Table.Arn}]
      Events:
        EachHour: {Type: Schedule, Properties: {Schedule: rate(1 hour)}}

  Guardian:
    Type: AWS::Serverless::StateMachine
    Properties:
      Type: EXPRESS
      DefinitionUri: infra/guardian.asl.json
      DefinitionSubstitutions:
        GuardianFilesFunctionArn: !GetAtt GuardianFilesFunction.Arn
        GuardianFunctionArn: !GetAtt GuardianFunction.Arn
      Policies:
        - LambdaInvokePolicy: {FunctionName: !Ref GuardianFilesFunction}
        - LambdaInvokePolicy: {FunctionName: !Ref GuardianFunction}

  # It decodes what strangers send, so it cannot reach the table.
  GuardianFilesFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/guardian_files
      MemorySize: 1769
      Layers: [!Ref ImagingLayer]
      Policies: [!Ref SeeUploads, !Ref KeepProof]

  GuardianFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/guardian
      Timeout: 110
      Policies: [!Ref UseTable, !Ref ShowProof, !Ref AskModel]

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/dispatch
      Timeout: 60
      Environment:
        Variables:
          GUARDIAN_ARN: !Ref Guardian
          RUNS_FUNCTION_ARN: !GetAtt RunsFunction.Arn
          PUBLIC_URL: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
      Policies:
        - !Ref UseTable
        - !Ref SeeUploads
        - !Ref KeepProof
        - !Ref ReadRootSecret
        - LambdaInvokePolicy: {FunctionName: !Ref RunsFunction}
        - StepFunctionsExecutionPolicy: {StateMachineName: !GetAtt Guardian.Name}
        - Statement:
            - Effect: Allow
              Action: ses:SendRawEmail
              Resource: !Sub "arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:*"
      Events:
        # One at a time, so that a slow webhook shares its invocation with nothing.
        Queued: {Type: SQS, Properties: {Queue: !GetAtt EventQueue.Arn, BatchSize: 1}}

  SweepFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweep
      Timeout: 60
      Policies: [!Ref UseTable, !Ref SeeUploads]
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  FunctionLog:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 90

  AccessLog:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmMail:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  TreasuryAlarmsLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.message = "ALARM *" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: TreasuryAlarms, MetricValue: "1"}]

  ErrorsLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: Errors, MetricValue: "1"}]

  ParkedEventsLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.message = "parking event *" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: ParkedEvents, MetricValue: "1"}]

  EventsLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.message = "handled *" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: Events, MetricValue: "1"}]

  TasksPostedLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.message = "handled task.posted" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: TasksPosted, MetricValue: "1"}]

  TasksPaidLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLog
      FilterPattern: '{ $.message = "handled task.completed" }'
      MetricTransformations: [{MetricNamespace: !Ref AWS::StackName, MetricName: TasksPaid, MetricValue: "1"}]

  TreasuryAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The treasury needs staff. They have been mailed why.
      Namespace: !Ref AWS::StackName
      MetricName: TreasuryAlarms
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ErrorsLogged:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function logged an error.
      Namespace: !Ref AWS::StackName
      MetricName: Errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  EventParked:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event failed for three days, and waits for staff.
      Namespace: !Ref AWS::StackName
      MetricName: ParkedEvents
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API gave over ten 5xx replies in five minutes.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  EventsLate:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event has waited for ten minutes.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt EventQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DeadLetters:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The dispatch function crashed on an event three times.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadEvents.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  GuardianFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The Guardian's workflow failed.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref Guardian}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  TableThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The table has refused writes for ten minutes.
      Namespace: AWS/DynamoDB
      MetricName: WriteThrottleEvents
      Dimensions: [{Name: TableName, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweepFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has finished in 15 minutes.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweepFunction}]
      Statistic: Minimum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  ReconcileFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No deposit scan has finished in 15 minutes.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref ReconcileFunction}]
      Statistic: Minimum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  PayoutFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No payout run has finished in 15 minutes.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref PayoutFunction}]
      Statistic: Minimum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  AuditFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No audit has finished in two hours.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref AuditFunction}]
      Statistic: Minimum
      Period: 3600
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {
          "widgets": [
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Tasks and events", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [["${AWS::StackName}", "TasksPosted"], ["${AWS::StackName}", "TasksPaid"], ["${AWS::StackName}", "Events"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [["AWS/ApiGateway", "Count", "ApiId", "${Api}"], ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"], ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Latency, ms", "region": "${AWS::Region}", "stat": "p99", "period": 300, "metrics": [["AWS/ApiGateway", "Latency", "ApiId", "${Api}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [["${AWS::StackName}", "Errors"], ["${AWS::StackName}", "TreasuryAlarms"], ["${AWS::StackName}", "ParkedEvents"], ["AWS/States", "ExecutionsFailed", "StateMachineArn", "${Guardian}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Backlog", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${EventQueue.QueueName}"], ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadEvents.QueueName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Table", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${Table}"], ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${Table}"], ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${Table}"], ["AWS/DynamoDB", "TransactionConflict", "TableName", "${Table}"]]}}
          ]
        }

  EventQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 360
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadEvents.Arn, maxReceiveCount: 3}

  DeadEvents:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # Passes on the key of each new event. One that is dropped stays in the table, and the sweep announces it again.
  EventPipe:
    Type: AWS::Pipes::Pipe
    Properties:
      RoleArn: !GetAtt EventPipeRole.Arn
      Source: !GetAtt Table.StreamArn
      SourceParameters:
        DynamoDBStreamParameters: {StartingPosition: TRIM_HORIZON, BatchSize: 10, MaximumRetryAttempts: 5}
        FilterCriteria:
          Filters: [{Pattern: '{"eventName": ["INSERT"], "dynamodb": {"NewImage": {"kind": {"S": ["event", "nudge"]}}}}'}]
      Target: !GetAtt EventQueue.Arn
      TargetParameters:
        InputTemplate: '{"pk": "<$.dynamodb.Keys.pk.S>"}'

  EventPipeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: pipes.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: StreamToQueue
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator, dynamodb:ListStreams]
                Resource: !GetAtt Table.StreamArn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt EventQueue.Arn

  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
            Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/*"]
          # What has been signed against the daily ceiling is for the payout function alone to write.
          - Effect: Deny
            Action: [dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": [SIGNED]}}

  # Without ListBucket, S3 answers 403 for a missing file instead of 404.
  SeeUploads:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub "${Bucket.Arn}/uploads/*"
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  TakeUploads:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub "${Bucket.Arn}/uploads/*"

  KeepProof:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub "${Bucket.Arn}/proofs/*"

  ShowProof:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub "${Bucket.Arn}/proofs/*.jpg"

  # An inference profile sends a request on to the model in any of its regions.
  AskModel:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: bedrock:InvokeModel
            Resource:
              - !Sub "arn:${AWS::Partition}:bedrock:*::foundation-model/*"
              - !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*"

  FindAddresses:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: geo-places:Geocode
            Resource: !Sub "arn:${AWS::Partition}:geo-places:${AWS::Region}::provider/default"

  ReachHeavyTools:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: [!GetAtt SearchFunction.Arn, !GetAtt DepositsFunction.Arn]

  ReadRootSecret:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref RootSecret

Outputs:
  ApiUrl:
    Description: Give this to clients as ERRANDRY_API_URL.
    Value: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
  DomainTarget:
    Condition: HasDomain
    Description: Point DomainName at this.
    Value: !GetAtt Domain.RegionalDomainName
  AccountsDomainTarget:
    Condition: HasDomain
    Description: Point *.DomainName at this.
    Value: !GetAtt AccountsDomain.RegionalDomainName
  SseUrl:
    Condition: HasSse
    Description: For MCP clients that have only the old transport.
    Value: !Sub "${SseFunctionUrl.FunctionUrl}sse"
  TableName:
    Value: !Ref Table
  AlarmTopicArn:
    Description: Subscribe to this, to be told of alarms.
    Value: !Ref AlarmTopic
