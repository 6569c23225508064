package plugindb

// The core tables, with Paperclip's names.

import (
	"fmt"
	"strings"
	"unicode"
)

// coreTables lists each table's fields beside id, companyId, createdAt and updatedAt. A field
// is name or name:type, where no type is text. Its column has the name in snake case.
var coreTables = map[string]string{
	"companies": `name description status pauseReason pausedAt:timestamptz issuePrefix issueCounter:int budgetMonthlyCents:int
		spentMonthlyCents:int defaultResponsibleUserId requireBoardApprovalForNewAgents:bool`,
	"projects": `goalId:uuid name description status leadAgentId:uuid targetDate:date color icon pauseReason pausedAt:timestamptz
		executionWorkspacePolicy:jsonb archivedAt:timestamptz`,
	"goals": `title description level status parentId:uuid ownerAgentId:uuid`,
	"agents": `name role title icon status reportsTo:uuid capabilities adapterType adapterConfig:jsonb runtimeConfig:jsonb
		budgetMonthlyCents:int spentMonthlyCents:int pauseReason pausedAt:timestamptz permissions:jsonb lastHeartbeatAt:timestamptz metadata:jsonb`,
	"issues": `projectId:uuid projectWorkspaceId:uuid goalId:uuid parentId:uuid title description status workMode priority
		assigneeAgentId:uuid assigneeUserId checkoutRunId:uuid executionRunId:uuid executionAgentNameKey executionLockedAt:timestamptz
		createdByAgentId:uuid createdByUserId responsibleUserId issueNumber:int identifier originKind originId originRunId requestDepth:int
		billingCode assigneeAdapterOverrides:jsonb executionWorkspaceId:uuid executionWorkspacePreference executionWorkspaceSettings:jsonb
		startedAt:timestamptz completedAt:timestamptz cancelledAt:timestamptz hiddenAt:timestamptz`,
	"issue_documents": `issueId:uuid documentId:uuid key`,
	"issue_relations": `issueId:uuid relatedIssueId:uuid type createdByAgentId:uuid createdByUserId`,
	"issue_comments":  `issueId:uuid authorType authorAgentId:uuid authorUserId createdByRunId:uuid body presentation:jsonb metadata:jsonb`,
	"heartbeat_runs": `agentId:uuid invocationSource triggerDetail status responsibleUserId startedAt:timestamptz finishedAt:timestamptz error
		errorCode wakeupRequestId:uuid exitCode:int signal usageJson:jsonb resultJson:jsonb sessionIdBefore sessionIdAfter stdoutExcerpt
		stderrExcerpt externalRunId retryOfRunId:uuid contextSnapshot:jsonb`,
	"cost_events": `agentId:uuid issueId:uuid projectId:uuid goalId:uuid heartbeatRunId:uuid billingCode provider biller billingType costStatus
		model inputTokens:int cachedInputTokens:int outputTokens:int costCents:int occurredAt:timestamptz`,
	"approvals":       `type requestedByAgentId:uuid requestedByUserId status payload:jsonb decisionNote decidedByUserId decidedAt:timestamptz`,
	"issue_approvals": `issueId:uuid approvalId:uuid linkedByAgentId:uuid linkedByUserId`,
	"budget_incidents": `policyId:uuid scopeType scopeId:uuid metric windowKind windowStart:timestamptz windowEnd:timestamptz thresholdType
		amountLimit:int amountObserved:int status approvalId:uuid resolvedAt:timestamptz`,
}

// A table is a core table, with the SQL that keeps its copy.
type table struct {
	name    string
	key     string // the type of id
	company string // the column that says whose a row is
	define  string // creates it, or adds the columns that it lacks
	upsert  string // takes a JSON array of rows
}

func coreTable(name string) (table, error) {
	own, ok := coreTables[name]
	if !ok {
		return table{}, fmt.Errorf("database.coreReadTables: %.80q is not a core table", name)
	}
	t, key := table{name: name, company: "company_id"}, "uuid"
	switch name {
	case "companies":
		t.company = "id"
	case "issue_approvals": // which has no id in Paperclip
		key = "text"
	}
	if t.company != "id" {
		own = "companyId:uuid " + own
	}
	var add, columns, fields, updates []string
	for field := range strings.FieldsSeq(own + " createdAt:timestamptz updatedAt:timestamptz") {
		field, kind, typed := strings.Cut(field, ":")
		if !typed {
			kind = "text"
		}
		column := snakeCase(field)
		add, columns = append(add, "ADD IF NOT EXISTS "+column+" "+kind), append(columns, column)
		fields, updates = append(fields, `"`+field+`" `+kind), append(updates, column+" = excluded."+column)
	}
	t.define = fmt.Sprintf(`
		CREATE TABLE IF NOT EXISTS public.%[1]s (id %[2]s PRIMARY KEY);
		ALTER TABLE public.%[1]s ENABLE ROW LEVEL SECURITY, %[3]s;
		DROP POLICY IF EXISTS shown ON public.%[1]s;
		CREATE POLICY shown ON public.%[1]s FOR SELECT USING (
			%[4]s IN (SELECT unnest(companies) FROM berth.copied) AND coalesce(current_setting('berth.company', true), '') IN ('', %[4]s::text)
			AND id::text NOT IN (SELECT id FROM berth.gone WHERE name = '%[1]s'));`,
		name, key, strings.Join(add, ", "), t.company)
	t.upsert = fmt.Sprintf(`
		WITH fresh AS (SELECT * FROM jsonb_to_recordset($1) AS r (id %[2]s, %[3]s)),
			back AS (DELETE FROM berth.gone WHERE name = '%[1]s' AND id IN (SELECT id::text FROM fresh))
		INSERT INTO public.%[1]s AS copy (id, %[4]s) SELECT * FROM fresh
		ON CONFLICT (id) DO UPDATE SET %[5]s WHERE copy IS DISTINCT FROM excluded`,
		name, key, strings.Join(fields, ", "), strings.Join(columns, ", "), strings.Join(updates, ", "))
	t.key = key
	return t, nil
}

func snakeCase(field string) string {
	var column strings.Builder
	for _, r := range field {
		if unicode.IsUpper(r) {
			column.WriteByte('_')
		}
		column.WriteRune(unicode.ToLower(r))
	}
	return column.String()
}
