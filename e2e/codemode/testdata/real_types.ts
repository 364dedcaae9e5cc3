import { getStructuredContent } from "#servers/everything";
import { listIssues } from "#servers/github";
import { browserFillForm } from "#servers/playwright";
import { executeSql } from "#servers/supabase";

export const degrees: number = (await getStructuredContent({ location: "Chicago" })).temperature;
listIssues({ owner: "o", repo: "r", state: "OPEN", labels: ["bug"] });
browserFillForm({ fields: [] });
executeSql({ project_id: "p", query: "select 1" });

// @ts-expect-error
getStructuredContent({ location: "Atlantis" });
// @ts-expect-error
listIssues({ owner: "o" });
// @ts-expect-error
listIssues({ owner: "o", repo: "r", labels: "bug" });
// @ts-expect-error
browserFillForm({ fields: [{}] });
// @ts-expect-error
executeSql({ project_id: "p", query: 1 });
