package view

import (
	"cmp"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// fewEpisodes and fewExceptions keep an answer to one screen, unless it is verbose.
const fewEpisodes, fewExceptions = 3, 2

// RenderAnswer writes what reaper why has found. The tabular form leaves errors and warnings to Diagnostics.
func RenderAnswer(w io.Writer, a *reaper.Answer, opts Options) error {
	if opts.Format == "json" || opts.Format == "yaml" {
		data := *a
		data.Scopes, data.Controllers, data.Subjects = notNil(a.Scopes), notNil(a.Controllers), notNil(a.Subjects)
		data.History, data.Errors, data.Warnings = notNil(a.History), notNil(a.Errors), notNil(a.Warnings)
		return writeData(w, opts.Format, data)
	}
	// Ages are counted by the cloud's clock.
	opts.Now = a.Created
	s := whyScreen{screen: newScreen(&plan.Document{Scopes: a.Scopes, Controllers: a.Controllers, Errors: a.Errors, Warnings: a.Warnings}, opts), Answer: a}
	return writePage(w, s.whyPage(), opts)
}

type whyScreen struct {
	*screen
	*reaper.Answer
}

func (s whyScreen) whyPage() page {
	p := page{tone: strong, diagnostics: diagnostics(s.doc)}
	switch {
	case len(s.Subjects) == 1:
		e := s.Subjects[0]
		p.answer = capital(titleOf(e)) + ": " + join(", and ", killsOutlook(e), outlook("the next sweep", e.Sweep)) + "."
		p.sections = append([]section{s.whoseSection(e)}, s.fateSections(e)...)
	case len(s.Subjects) > 1:
		p.answer = count(len(s.Subjects), "thing") + " have the name or id " + s.Asked + "."
		p.remarks = []string{"For one's evidence and rules, give its id, or KIND/ID, or its region or project."}
		p.sections = []section{s.choices()}
	case len(s.History) > 0:
		p.answer = s.lastWord()
		p.header = s.header()
	}
	p.remarks = append(p.remarks, present(onlyIf(s.incomplete(), "Not everything could be read, so this may not be the whole story."))...)
	p.sections = append(p.sections, s.journalSection())
	return p
}

// capital begins a sentence, unless that begins with a command.
func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 || strings.HasPrefix(text, "reaper ") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func titleOf(e plan.Explanation) string {
	if r := e.Resource; r != nil {
		return kindNoun(r.Kind) + " " + cmp.Or(r.Name, r.ID)
	}
	return "model " + cmp.Or(e.Model.Name, e.Model.UUID)
}

var actionVerbs = map[plan.Action]string{plan.Delete: "delete it", plan.Keep: "keep it", plan.Prune: "delete a part of it"}

func outlook(command string, fate *plan.Fate) string {
	if fate == nil {
		return ""
	}
	return command + " would " + phrase(actionVerbs, fate.Action) + onlyIf(len(fate.Exceptions) > 0, " with exceptions")
}

func killsOutlook(e plan.Explanation) string {
	if e.Resource == nil && e.Kill != nil && e.Kill.Action == plan.Keep {
		return "a kill would be refused"
	}
	return outlook("a kill", e.Kill)
}

func (s whyScreen) old(created time.Time) string {
	return onlyIf(!created.IsZero(), age(created, s.opts.Now)+" old")
}

func (s whyScreen) whoseSection(e plan.Explanation) section {
	sec := section{title: "Whose it is", tone: strong}
	if r := e.Resource; r != nil {
		scope := plan.Scope{Place: r.Place}
		if i := slices.IndexFunc(s.Scopes, func(other plan.Scope) bool { return other.Place == r.Place }); i >= 0 {
			scope = s.Scopes[i]
		}
		sec.groups = append(sec.groups, group{title: join(", ", refText(r.Ref), r.Status, s.old(r.Created)),
			notes: []string{"It is in " + strings.Join(s.scopeFacts(scope), ", ") + ".", claimOn(r)}})
	}
	m := e.Model
	if m == nil {
		return sec
	}
	controller := labelled("on controller", cmp.Or(m.Controller, m.ControllerUUID))
	g := group{title: join(", ", "model "+nameAndID(m.Name, m.UUID), labelled("of", m.Owner), labelled("made by", m.Creator), controller, labelled("target", m.Target), s.old(m.Created)),
		notes: []string{"It " + phrase(statePhrases, m.State) + "."}}
	if e.Resource == nil {
		g.notes = append(g.notes, evidenceOf(m)...)
	}
	if m.Hold != nil {
		g.notes = append(g.notes, "It is "+m.Hold.String()+".")
	}
	if m.TTL != nil {
		g.notes = append(g.notes, s.describeTTL(m.TTL))
	}
	sec.groups = append(sec.groups, g)
	return sec
}

// claimOn says how strongly a resource is the model's.
func claimOn(r *plan.ExplainedResource) string {
	evidence := join(", by way of ", phrase(evidencePhrases, r.Evidence), refText(r.Via))
	switch {
	case r.Proven:
		return "It is proven to be this model's: " + evidence + "."
	case r.Owned:
		return "It counts as this model's only with --include: " + evidence + "."
	case r.Evidence != "":
		return "It is no model's, and only has a tie to this one: " + evidence + "."
	}
	return "It is no model's: no tag, name, record or link ties it to one."
}

func evidenceOf(m *plan.ExplainedModel) (sentences []string) {
	var order []plan.Evidence
	counts := map[plan.Evidence][]string{}
	for _, c := range m.Evidence {
		if counts[c.Evidence] == nil {
			order = append(order, c.Evidence)
		}
		counts[c.Evidence] = append(counts[c.Evidence], count(c.Count, kindNoun(c.Kind)))
	}
	for _, evidence := range order {
		sentences = append(sentences, capital(phrase(evidencePhrases, evidence))+": "+series(counts[evidence]...)+".")
	}
	if len(sentences) == 0 {
		return []string{"Nothing of it was found in the cloud."}
	}
	return sentences
}

func (s whyScreen) describeTTL(ttl *plan.TTL) string {
	source := cmp.Or(labelled("the pattern", ttl.Pattern), "its tag "+plan.TagTTL)
	sentence := "Its TTL is " + text.FormatDuration(time.Duration(ttl.Seconds*float64(time.Second))) + ", by " + source + "."
	switch {
	case ttl.Expires.IsZero():
		return sentence
	case ttl.Expires.After(s.opts.Now):
		return sentence + " It falls due " + moment(ttl.Expires) + "."
	}
	return sentence + " It fell due " + moment(ttl.Expires) + "."
}

var fateOpenings = map[plan.Action]string{plan.Delete: "deletes it", plan.Keep: "keeps it", plan.Prune: "deletes a part of it"}

// fateSections say once what is true of both commands.
func (s whyScreen) fateSections(e plan.Explanation) []section {
	kill := section{title: "A kill", tone: strong, groups: s.fateGroups(e.Kill)}
	if e.Model != nil {
		kill.title += " of " + e.Model.Handle
	}
	sweep := section{title: "The next sweep", tone: strong, groups: s.fateGroups(e.Sweep)}
	if e.Kill == nil || e.Sweep == nil {
		return []section{kill, sweep}
	}
	if e.Kill.Action == plan.Keep && e.Kill.Ruling == e.Sweep.Ruling {
		kill.title += ", like the next sweep,"
		return []section{kill}
	}
	if len(e.Kill.Exceptions) > 0 && reflect.DeepEqual(e.Kill.Exceptions, e.Sweep.Exceptions) {
		sweep.groups = []group{sweep.groups[0], {title: "leaves the same as a kill"}}
	}
	return []section{kill, sweep}
}

func (s whyScreen) fateGroups(fate *plan.Fate) []group {
	if fate == nil {
		return []group{{title: "could not be planned"}}
	}
	what := phrase(fateOpenings, fate.Action) + onlyIf(fate.Deletes > 0, " ("+count(fate.Deletes, "resource")+")")
	groups := []group{{
		title: what + ": " + cmp.Or(fatePhrases[fate.Reason], phrase(reasonPhrases, fate.Reason)) + " (rule " + fate.Rule + ")",
		notes: present(onlyIf(fate.Detail != "", capital(fate.Detail)+"."), labelled("To change that,", fate.Cure),
			onlyIf(fate.Skipped, "A kill by glob, --tag or --all-models skips it, and takes the rest.")),
	}}
	for i, exception := range fate.Exceptions {
		if i == fewExceptions && !s.opts.Verbose {
			groups[i].omitted = len(fate.Exceptions) - i
			break
		}
		what := "Juju's record"
		if refs := exception.Resources; len(refs) > 0 {
			what = refText(refs[0]) + onlyIf(len(refs) > 1, " and "+number(len(refs)-1)+" more")
		}
		groups = append(groups, group{title: "leaves " + what + " (rule " + exception.Rule + ")",
			notes: present(capital(cmp.Or(exception.Detail, phrase(reasonPhrases, exception.Reason)))+".", onlyIf(s.opts.Verbose, labelled("To change that,", exception.Cure)))})
	}
	return groups
}

// fatePhrases take the place of those that speak of a command line, which why has not got.
var fatePhrases = map[plan.Reason]string{plan.ReasonRequested: "it is asked to", plan.ReasonAmbiguous: "it may be a copy, or have one"}

// choices has a row for each of several things with one name.
func (s whyScreen) choices() section {
	tab := table{columns: []column{{title: "KIND"}, {title: "ID", literal: true}, {title: "MODEL", literal: true}, {title: "KILL"}}, remark: "SWEEP"}
	if len(s.Scopes) > 1 {
		tab.columns = slices.Insert(tab.columns, 2, column{title: "WHERE", literal: true})
	}
	brief := func(fate *plan.Fate) plan.Fate { return *cmp.Or(fate, &plan.Fate{Action: "?"}) }
	for _, e := range s.Subjects {
		m := cmp.Or(e.Model, &plan.ExplainedModel{})
		kind, id, where, model := "model", m.UUID, m.Target, join("/", m.Owner, cmp.Or(m.Name, m.UUID))
		if r := e.Resource; r != nil {
			kind, id, where, model = string(r.Kind), r.ID, join("/", r.Target, r.Region), onlyIf(r.Owned, model)
		}
		texts := slices.Concat([]string{kind, id}, ifShown(len(s.Scopes) > 1, where), []string{cmp.Or(model, "-"), string(brief(e.Kill).Action)})
		sweep := brief(e.Sweep)
		tab.rows = append(tab.rows, row{cells: cells(texts...), remark: string(sweep.Action) + ": " + phrase(reasonPhrases, sweep.Reason)})
	}
	return section{table: tab}
}

// lastWord answers for what only the journal knows. It calls gone only what a run saw confirmed.
func (s whyScreen) lastWord() string {
	for _, e := range slices.Backward(s.History) {
		ofResource := !s.IsOfModel(e) && len(e.Gone) > 0
		ofModel := s.IsOfModel(e) && e.Event == "deleted"
		if !ofModel && !ofResource {
			continue
		}
		if ofResource && e.Gone[0].Action != plan.Delete {
			return capital(kindNoun(e.Gone[0].Kind)) + " " + s.Asked + " went during " + runOf(e) + ", " + moment(e.Time) + ", which had set out to keep it."
		}
		what, reason := "Model "+cmp.Or(e.Model, e.ModelUUID), e.Reason
		if ofResource {
			what, reason = capital(kindNoun(e.Gone[0].Kind))+" "+s.Asked, e.Gone[0].Reason
		}
		return what + " was deleted " + moment(e.Time) + ", in " + runOf(e) + ": " + phrase(reasonPhrases, reason) + "." +
			onlyIf(e.Unconfirmed.Resources > 0, " That run did not wait for the cloud to confirm it.")
	}
	return "Nothing has the name or id " + s.Asked + " in what was searched. The journal knows of it, and shows no finished delete."
}

func runOf(e journal.Episode) string {
	return "a " + string(e.Command) + " by " + e.User + "@" + e.Host
}

func (s whyScreen) journalSection() section {
	sec := section{title: "From the journal", tone: strong}
	episodes := s.History
	if len(episodes) > fewEpisodes && !s.opts.Verbose {
		episodes = episodes[len(episodes)-fewEpisodes:]
		sec.title += ", the last " + number(fewEpisodes) + " of " + count(len(s.History), "event")
	}
	for _, e := range episodes {
		g := group{title: moment(e.Time) + ": " + e.Event + ", in " + runOf(e),
			notes: []string{"Model " + nameAndID(join("/", e.Owner, e.Model), e.ModelUUID) + ": " + whyItHappened(e) + "."}}
		for _, item := range slices.Concat(e.Gone, e.Left) {
			if !s.IsOfModel(e) {
				about := named(&item)
				about.notes = []string{join("; ", phrase(evidencePhrases, item.Evidence), phrase(outcomePhrases, item.Outcome), item.Detail)}
				g.entries = append(g.entries, about)
			}
		}
		sec.groups = append(sec.groups, g)
	}
	return sec
}
