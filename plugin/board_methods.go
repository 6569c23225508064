package plugin

// The table of the board's methods. One whose result is a pointer gives nil for what the company does not have.

// Companies, projects and goals.
var (
	CompaniesList                = hostMethod[Page, List[Company]]("companies.list", "companies.read")
	CompaniesGet                 = hostMethod[InCompany, *Company]("companies.get", "companies.read")
	ProjectsList                 = hostMethod[ProjectListParams, List[Project]]("projects.list", "projects.read")
	ProjectsGet                  = hostMethod[ProjectRef, *Project]("projects.get", "projects.read")
	ProjectsListWorkspaces       = hostMethod[ProjectRef, List[ProjectWorkspace]]("projects.listWorkspaces", "project.workspaces.read")
	ProjectsGetPrimaryWorkspace  = hostMethod[ProjectRef, *ProjectWorkspace]("projects.getPrimaryWorkspace", "project.workspaces.read")
	ProjectsGetWorkspaceForIssue = hostMethod[IssueRef, *ProjectWorkspace]("projects.getWorkspaceForIssue", "project.workspaces.read")
	ExecutionWorkspacesGet       = hostMethod[WorkspaceRef, *ExecutionWorkspace]("executionWorkspaces.get", "execution.workspaces.read")
	GoalsList                    = hostMethod[GoalListParams, List[Goal]]("goals.list", "goals.read")
	GoalsGet                     = hostMethod[GoalRef, *Goal]("goals.get", "goals.read")
	GoalsCreate                  = hostMethod[GoalCreateParams, Goal]("goals.create", "goals.create")
	GoalsUpdate                  = hostMethod[GoalUpdateParams, Goal]("goals.update", "goals.update")
)

// Issues.
var (
	IssuesList                = hostMethod[IssueListParams, List[Issue]]("issues.list", "issues.read")
	IssuesGet                 = hostMethod[IssueRef, *Issue]("issues.get", "issues.read")
	IssuesCreate              = hostMethod[IssueCreateParams, Issue]("issues.create", "issues.create")
	IssuesUpdate              = hostMethod[IssueUpdateParams, Issue]("issues.update", "issues.update")
	RelationsGet              = hostMethod[IssueRef, Relations]("issues.relations.get", "issue.relations.read")
	RelationsSetBlockedBy     = hostMethod[SetBlockersParams, Relations]("issues.relations.setBlockedBy", "issue.relations.write")
	RelationsAddBlockers      = hostMethod[BlockersParams, Relations]("issues.relations.addBlockers", "issue.relations.write")
	RelationsRemoveBlockers   = hostMethod[BlockersParams, Relations]("issues.relations.removeBlockers", "issue.relations.write")
	IssuesAssertCheckoutOwner = hostMethod[CheckoutParams, Checkout]("issues.assertCheckoutOwner", "issues.checkout")
	IssuesGetSubtree          = hostMethod[SubtreeParams, Subtree]("issues.getSubtree", "issue.subtree.read")
	IssuesRequestWakeup       = hostMethod[WakeupParams, Wakeup]("issues.requestWakeup", "issues.wakeup")
	IssuesRequestWakeups      = hostMethod[WakeupsParams, List[Wakeup]]("issues.requestWakeups", "issues.wakeup")
	IssuesGetOrchestration    = hostMethod[OrchestrationParams, Orchestration]("issues.summaries.getOrchestration", "issues.orchestration.read")
)

// What belongs to an issue, and approvals.
var (
	IssuesListComments         = hostMethod[IssueRef, List[Comment]]("issues.listComments", "issue.comments.read")
	IssuesCreateComment        = hostMethod[CommentParams, Comment]("issues.createComment", "issue.comments.create")
	IssuesCreateInteraction    = hostMethod[InteractionParams, Interaction]("issues.createInteraction", "issue.interactions.create")
	IssuesListInteractions     = hostMethod[IssueRef, List[Interaction]]("issues.listInteractions", "issue.interactions.read")
	IssuesRespondInteraction   = hostMethod[RespondParams, Responded]("issues.respondInteraction", "issue.interactions.respond")
	IssuesListAttachments      = hostMethod[IssueRef, List[Attachment]]("issues.listAttachments", "issue.attachments.read")
	IssuesGetAttachmentContent = hostMethod[AttachmentRef, *AttachmentContent]("issues.getAttachmentContent", "issue.attachments.read")
	DocumentsList              = hostMethod[IssueRef, List[DocumentSummary]]("issues.documents.list", "issue.documents.read")
	DocumentsGet               = hostMethod[DocumentRef, *Document]("issues.documents.get", "issue.documents.read")
	DocumentsUpsert            = hostMethod[DocumentParams, Document]("issues.documents.upsert", "issue.documents.write")
	DocumentsDelete            = hostMethod[DocumentRef, Void]("issues.documents.delete", "issue.documents.write")
	ApprovalsList              = hostMethod[ApprovalListParams, List[Approval]]("approvals.list", "approvals.read")
	ApprovalsGet               = hostMethod[ApprovalRef, *Approval]("approvals.get", "approvals.read")
	ApprovalsDecide            = hostMethod[DecideParams, Decided]("approvals.decide", "approvals.respond")
)

// Agents. What one says to a message comes as [OnAgentSessionEvent].
var (
	AgentsList               = hostMethod[AgentListParams, List[Agent]]("agents.list", "agents.read")
	AgentsGet                = hostMethod[AgentRef, *Agent]("agents.get", "agents.read")
	AgentsPause              = hostMethod[AgentRef, Agent]("agents.pause", "agents.pause")
	AgentsResume             = hostMethod[AgentRef, Agent]("agents.resume", "agents.resume")
	AgentsInvoke             = hostMethod[InvokeParams, QueuedRun]("agents.invoke", "agents.invoke")
	AgentSessionsCreate      = hostMethod[AgentSessionParams, AgentSession]("agents.sessions.create", "agent.sessions.create")
	AgentSessionsList        = hostMethod[AgentRef, List[AgentSession]]("agents.sessions.list", "agent.sessions.list")
	AgentSessionsSendMessage = hostMethod[AgentMessageParams, QueuedRun]("agents.sessions.sendMessage", "agent.sessions.send")
	AgentSessionsClose       = hostMethod[AgentSessionRef, Void]("agents.sessions.close", "agent.sessions.close")
)
