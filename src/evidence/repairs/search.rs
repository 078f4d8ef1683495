//! The order of the search, and its budgets: small edits everywhere, then expressions and missing updates, and only if
//! nothing works, missing cases and pairs of edits.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bench::{Bench, Judgement, replaced_span};
use super::holes::{self, Hole};
use super::partition::Filling;
use super::pool::{self, Atom};
use super::sites::Subject;
use super::terms::Terms;
use super::text::Text;
use super::traits::{self, reached};
use super::{Candidate, Repair, Repairs, Trait, claim, disputes, expressions, frame, precondition, statements};
use crate::dafny::interpreter::{Code, ExprId, Op};
use crate::dafny::syntax::ast::MemberKind;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{RoutineId, Ty};
use crate::dafny::{MemberId, NodeId, Place, Program};
use crate::evidence::change::{self, Change, Gap};
use crate::evidence::edits::{Classifier, Roles};
use crate::evidence::suite::{Recipe, Suite};
use crate::sorting::SharedSort;

/// Work for each phase at effort 1, in steps of the interpreter: while no repair is known, and once one is.
const SMALL_EDITS: (f64, f64) = (4e6, 1e6);
const SHORT_TERMS: (f64, f64) = (1.2e6, 0.12e6);
const LONG_TERMS: (f64, f64) = (2e6, 0.0);
const GUARDS: (f64, f64) = (0.8e6, 0.02e6);
const CASES: (f64, f64) = (2.5e6, 0.0);
const PAIRS: (f64, f64) = (3e6, 0.0);
const ANGELS: (f64, f64) = (0.7e6, 0.0);
/// The cost up to which an expression is short: `x + 1`, `a[i]`, `i < a.Length`.
const SHORT: u16 = 7;
/// A dearer expression could not rank near a small edit that works.
const RIVAL: u16 = 5;
/// Functions that may be edited besides the member.
const MAX_FUNCTIONS: usize = 8;
/// Expressions kept for one hole, and tried for it on patched code.
const KEPT: usize = 2;
const TRIED: usize = 30;
/// What a new search for tests is charged, and what finding an edit degenerate is.
const RETEST_COST: i64 = 30_000;
const DEGENERATE_COST: i64 = 10_000;
/// Partial repairs that a second edit is sought for.
const FIRST_HALVES: usize = 6;

/// `peers` are the other members whose tests an edit of a function must not break.
pub fn search(suite: &mut Suite, roles: &Roles, peers: &[MemberId]) -> Repairs {
    let Suite { code, routine, tests, recipe, .. } = suite;
    code.add_routines(
        code.world
            .neighbours(*routine)
            .into_iter()
            .filter(|&id| code.world.signature(id).decl.kind != MemberKind::Lemma)
            .take(60)
            .collect(),
    );
    let subjects = subjects(code, *routine);
    let mut bench = Bench::new(code, *routine, &subjects, roles, tests);
    if !bench.cases.first().is_some_and(|case| case.fails) {
        return Repairs::default();
    }
    let ran = reached(&mut bench, 0..1, true);
    let coverage = coverage(&mut bench);
    let classifier = traits::classifier(&bench, recipe);
    let (complete, degenerate, is_settled, partial, pools, terms) = Default::default();
    let mut search = Search {
        has_code: subjects
            .iter()
            .any(|it| !traits::is_contract(&bench, it) && it.member.decl.kind != MemberKind::Lemma),
        bench,
        classifier: &classifier,
        recipe,
        ran,
        coverage,
        complete,
        degenerate,
        is_settled,
        partial,
        pools,
        terms,
        costs: 0..=SHORT,
        effort: recipe.effort.sqrt(),
        cut_short: false,
    };
    search.run();
    let angelic = if search.is_settled { Vec::new() } else { search.angelic() };
    let mut complete = search.assessed(peers);
    // Perhaps a larger edit mends the claim and leaves its subject alone wherever it held.
    if classifier.is_claim()
        && !complete.iter().any(Repair::is_acceptable)
        && complete.iter().any(|repair| repair.traits.contains(&Trait::Disputed))
    {
        search.bench.keep_spoken_values();
        search.is_settled = false;
        search.run();
        let more = search.assessed(peers);
        complete.extend(
            more.into_iter().filter(|new| complete.iter().all(|old| old.changes != new.changes)).collect::<Vec<_>>(),
        );
    }
    let entry = search.pool(&subjects[0], NodeId::MEMBER, true);
    let Search { mut bench, partial, cut_short, .. } = search;
    let cut_short = cut_short && complete.iter().all(|repair| repair.traits.contains(&Trait::Degenerate));
    if classifier.is_claim() || !complete.iter().any(Repair::is_acceptable) {
        complete.extend(claim::nearest_true(&bench, &classifier, recipe));
    }
    // A refinement may add neither a precondition nor a frame.
    if bench.code.world.signature(bench.routine).refines.is_none() {
        complete.extend(precondition::missing(&mut bench, &classifier, &entry, recipe));
        complete.extend(frame::missing(&bench, &entry, recipe));
    }
    disputes::against_a_premise(&mut complete, tests);
    disputes::against_a_false_invariant(&mut complete, tests, &subjects[0].member.decl);
    if classifier.is_claim() && claim::is_bound_that_has_held(&bench) {
        disputes::against_a_restated_bound(&mut complete);
    }
    let mut best: BTreeMap<Place, f64> = BTreeMap::new();
    for (place, share) in partial.iter().map(|(candidate, share)| (candidate.places[0], *share)) {
        best.entry(place).and_modify(|known| *known = known.max(share)).or_insert(share);
    }
    Repairs { complete, partial: best.into_iter().collect(), angelic, cut_short }
}

/// The member, then the functions that it reaches. A method's body is hidden from its callers' proofs, so no edit
/// there could help.
fn subjects<'p>(code: &Code<'p>, routine: RoutineId) -> Vec<Subject<'p>> {
    let is_open = |id| code.world.signature(id).decl.expr().is_some();
    let mut all = vec![routine];
    let mut next = 0;
    while let Some(&id) = all.get(next) {
        for &callee in code.routine(id).iter().flat_map(|routine| &routine.callees) {
            if !all.contains(&callee) && (is_open(callee) || id == routine) {
                all.push(callee);
            }
        }
        next += 1;
    }
    let is_editable = |&id: &RoutineId| {
        id == routine
            || (is_open(id)
                && code.world.program.is_editable(code.world.signature(id).member.file)
                && !code.world.signature(id).decl.is_assumed())
    };
    all.into_iter().filter(is_editable).take(1 + MAX_FUNCTIONS).map(|id| Subject::new(&code.world, id)).collect()
}

fn coverage(bench: &mut Bench) -> usize {
    const SAMPLE: usize = 12;
    let cases = (0..bench.cases.len()).step_by(bench.cases.len().div_ceil(SAMPLE));
    reached(bench, cases, false).len()
}

/// A scope is known by its member, its innermost variable, and whether ghost names count.
type ScopeKey = (RoutineId, Option<NodeId>, bool);

struct Search<'s, 'p> {
    bench: Bench<'s, 'p>,
    classifier: &'s Classifier<'s>,
    recipe: &'s Recipe,
    /// Whether anything that may be edited is neither specification nor test nor proof.
    has_code: bool,
    /// What the smallest failing test ran up to its violation. An edit elsewhere could not mend it.
    ran: FxHashSet<Place>,
    /// How many statements a sample of the tests runs.
    coverage: usize,
    complete: Vec<Candidate>,
    degenerate: Vec<Candidate>,
    /// Whether some repair changes only code and cuts none of it off. Less than that is no reason to stop looking.
    is_settled: bool,
    partial: Vec<(Candidate, f64)>,
    pools: FxHashMap<ScopeKey, Rc<[Atom]>>,
    terms: FxHashMap<(ScopeKey, Ty), Rc<Terms>>,
    /// Which expressions fill holes in this phase.
    costs: std::ops::RangeInclusive<u16>,
    effort: f64,
    cut_short: bool,
}

impl Search<'_, '_> {
    fn run(&mut self) {
        self.costs = 0..=SHORT;
        let small = self.small_edits();
        self.phase(SMALL_EDITS, &small, |search, candidate| {
            search.attempt(candidate.clone());
        });
        let (replacements, updates) = (self.replacements(), self.updates());
        let short = if self.is_settled { RIVAL } else { SHORT };
        for (budget, costs) in [(SHORT_TERMS, 0..=short), (LONG_TERMS, SHORT + 1..=u16::MAX)] {
            self.costs = costs;
            self.phase(budget, &replacements, Search::fill);
            self.phase(budget, &updates, Search::fill);
        }
        self.costs = 0..=if self.is_settled { short } else { SHORT + 2 };
        self.phase(GUARDS, &self.guards(), Search::fill);
        if !self.is_settled {
            self.phase(CASES, &self.by_relevance(self.at_gaps(holes::cases)), Search::fill);
        }
        self.costs = 0..=SHORT;
        if !self.is_settled {
            self.pairs(&replacements);
        }
    }

    /// The places where other values rescue failing tests.
    fn angelic(&mut self) -> Vec<(Place, f64)> {
        let mut angelic = Vec::new();
        self.costs = 0..=u16::MAX;
        for holes in [self.replacements(), self.updates()] {
            self.phase(ANGELS, &holes, |search, hole| {
                angelic.extend(search.rescued(hole).map(|share| (hole.places()[0], share)))
            });
        }
        angelic
    }

    /// Takes what has been found so far.
    fn assessed(&mut self, peers: &[MemberId]) -> Vec<Repair> {
        self.bench.work_left = i64::MAX;
        let found = [&mut self.complete, &mut self.degenerate].map(std::mem::take);
        traits::assess(&mut self.bench, self.classifier, found, self.recipe, peers)
    }

    fn updates(&self) -> Vec<Hole> {
        self.by_relevance(self.at_gaps(holes::updates))
    }

    fn phase<T>(&mut self, (searching, improving): (f64, f64), items: &[T], mut work: impl FnMut(&mut Self, &T)) {
        self.bench.work_left = (searching * self.effort) as i64;
        let mut spare = ((searching - improving) * self.effort) as i64;
        for item in items {
            if self.is_settled {
                self.bench.work_left -= std::mem::take(&mut spare);
            }
            if self.bench.work_left <= 0 {
                self.cut_short = true;
                return;
            }
            work(self, item);
        }
    }

    fn did_run(&self, subject: &Subject, node: NodeId) -> bool {
        // A callee's name or an assignment's target is not evaluated, but what holds it is.
        let compiled = self.bench.code.routine(subject.routine);
        let is_compiled = |id: &NodeId| {
            compiled.is_some_and(|routine| routine.expr_at.contains_key(id) || routine.stmt_at.contains_key(id))
        };
        let is_paren = |id: &NodeId| matches!(subject.nodes[id.index()], Some(Syntax::Expr(expr)) if expr.without_parens().id != expr.id);
        subject
            .member
            .ancestors(node)
            .filter(|id| !is_paren(id))
            .find(is_compiled)
            .is_some_and(|id| self.ran.contains(&subject.place(id)))
    }

    fn small_edits(&self) -> Vec<Candidate> {
        let (code, mut all) = (&*self.bench.code, Vec::new());
        for subject in self.bench.subjects {
            let exprs = subject.exprs.iter().filter(|expr| self.did_run(subject, expr.id));
            all.extend(exprs.flat_map(|expr| expressions::edits(code, subject, expr)));
            for stmt in &subject.stmts {
                // A statement that did not run may be one that should have.
                let is_reached = subject.parent(stmt.id).is_some_and(|block| self.did_run(subject, block.id()));
                all.extend(
                    statements::edits(code, subject, stmt).into_iter().filter(|edit| is_reached || edit.kind == "move"),
                );
            }
        }
        all.extend(self.at_gaps(statements::insertions));
        let is_dear = |candidate: &Candidate| matches!(candidate.kind, "move" | "call" | "statement");
        all.order_by_key(is_dear);
        all
    }

    fn replacements(&self) -> Vec<Hole> {
        let mut all = Vec::new();
        for (distance, subject) in self.bench.subjects.iter().enumerate() {
            for expr in subject.exprs.iter().filter(|expr| self.did_run(subject, expr.id)) {
                // Whole right sides and guards, and literals, are where most has to be made up.
                let is_inner = matches!(subject.parent(expr.id), Some(Syntax::Expr(_)));
                let is_literal = Syntax::Expr(expr).children().is_empty()
                    && !matches!(expr.kind, crate::dafny::syntax::ast::ExprKind::Name(..));
                let turn =
                    usize::from(!is_literal) + usize::from(!is_literal && is_inner) + 2 * usize::from(distance > 0);
                all.extend(holes::replacement(self.bench.code, subject, expr).map(|hole| (turn, hole)));
            }
        }
        all.order_by_key(|(turn, _)| *turn);
        all.into_iter().map(|(_, hole)| hole).collect()
    }

    /// The gaps that the failing test passed, those at the ends of blocks first.
    fn at_gaps<T>(&self, make: impl Fn(&Code, &Subject, &(Gap, NodeId, Vec<Place>)) -> Vec<T>) -> Vec<T> {
        let subject = &self.bench.subjects[0];
        let blocks = subject.blocks.iter().rev().filter(|block| self.did_run(subject, block.id));
        let mut gaps: Vec<_> = blocks.flat_map(|block| subject.gaps(block)).collect();
        gaps.retain(|(gap, ..)| matches!(gap, Gap::End(_)) || self.ran.contains(&gap.anchor()) || matches!(subject.nodes[gap.anchor().node.index()], Some(Syntax::Stmt(s)) if super::sites::is_fixed(s)));
        super::sites::keep_ends(&mut gaps, super::sites::MAX_STATEMENTS);
        gaps.order_by_key(|(gap, ..)| !matches!(gap, Gap::End(_)));
        gaps.iter().flat_map(|gap| make(self.bench.code, subject, gap)).collect()
    }

    /// First the holes that assign a variable of the false condition, or of the loop that does not end.
    fn by_relevance(&self, mut holes: Vec<Hole>) -> Vec<Hole> {
        let (subject, run) = (&self.bench.subjects[0], &self.bench.cases[0].before);
        let blamed = match (run.violations.first(), run.end) {
            (Some(violation), _) => {
                violation.conjunct.filter(|at| at.member == subject.member.id).unwrap_or(violation.at)
            }
            (_, crate::dafny::interpreter::End::Exhausted(at)) => at,
            _ => return holes,
        };
        let Some(syntax) =
            subject.nodes.get(blamed.node.index()).copied().flatten().filter(|_| blamed.member == subject.member.id)
        else {
            return holes;
        };
        let heads = syntax.children().into_iter().filter(|child| {
            !matches!(child, Syntax::Block(_))
                && !matches!(child, Syntax::Clause(c) if c.kind == crate::dafny::syntax::ast::ClauseKind::Invariant)
        });
        let text: String = heads
            .map(|part| subject.source(part) + " ")
            .chain(matches!(syntax, Syntax::Expr(_) | Syntax::Variable(_)).then(|| subject.source(syntax)))
            .collect();
        let words = super::text::tokens(&text);
        holes.order_by_key(|hole| hole.assigns.as_deref().is_some_and(|name| !words.contains(&name)));
        holes
    }

    fn guards(&self) -> Vec<Hole> {
        let mut all = Vec::new();
        for subject in self.bench.subjects {
            all.extend(
                subject
                    .blocks
                    .iter()
                    .flat_map(|block| holes::guards(subject, block))
                    .filter(|hole| self.ran.contains(&hole.places()[0])),
            );
            let exprs = subject.exprs.iter().filter(|expr| self.did_run(subject, expr.id));
            all.extend(exprs.flat_map(|expr| holes::base_cases(self.bench.code, subject, expr)));
        }
        all
    }

    /// Tries an edit, and tells whether it mends everything.
    fn attempt(&mut self, candidate: Candidate) -> bool {
        if let ([change @ Change::Replace { text, .. }], at) = (&candidate.changes[..], candidate.places[0])
            && let Some(subject) = self.bench.subject(at.member)
            && replaced_span(subject, change).is_some_and(|span| subject.is_unnatural(at.node, span, text))
        {
            return false;
        }
        let judge = |bench: &mut Bench| match bench.judge() {
            Judgement::Complete if !self.is_settled => (Judgement::Complete, coverage(bench)),
            judgement => (judgement, 0),
        };
        let judged = self.bench.with(&candidate.changes, judge);
        let is_code = !self.has_code || !traits::edits_contract(&self.bench, &candidate.changes);
        match judged {
            Some((Judgement::Complete, covered)) if candidate.kind != "pair" || is_code => {
                if !self.is_settled && is_code {
                    let Some(repair) = traits::describe(&mut self.bench, candidate.clone()) else { return false };
                    let Some(edited) = change::applied(self.bench.code.world.program, &repair.changes) else {
                        return false;
                    };
                    if !self.classifier.classify(&edited).flaws.is_empty() {
                        self.bench.work_left -= DEGENERATE_COST;
                        self.degenerate.push(candidate);
                        return false;
                    }
                    if covered + 1 >= self.coverage {
                        if !self.stands_new_tests(repair.changes, edited) {
                            return false;
                        }
                        self.is_settled = true;
                    }
                }
                self.complete.push(candidate);
                return true;
            }
            Some((Judgement::Partial(share), _)) if is_code => self.partial.push((candidate, share)),
            _ => {}
        }
        false
    }

    /// An edit that only fits the tests at hand must not end the search. The input that exposes it becomes a test.
    fn stands_new_tests(&mut self, changes: Vec<Change>, edited: Program) -> bool {
        let Some(suite) = traits::new_tests(&edited, self.recipe) else { return false };
        let Some(input) = suite.failing().next().map(|test| test.input.clone()) else {
            drop(suite);
            self.bench.retested = Some((changes, edited));
            return true;
        };
        self.bench.work_left -= RETEST_COST;
        self.bench.add_case(&input);
        false
    }

    fn scope_key(&self, subject: &Subject, node: NodeId, is_ghost: bool) -> ScopeKey {
        let innermost = subject.checked(self.bench.code).and_then(|checked| checked.scope(node).all().next());
        (subject.routine, innermost.map(|local| local.node), is_ghost)
    }

    fn pool(&mut self, subject: &Subject, node: NodeId, is_ghost: bool) -> Rc<[Atom]> {
        let key = self.scope_key(subject, node, is_ghost);
        let Bench { code, work_left, .. } = &mut self.bench;
        let make = || {
            let atoms = pool::atoms(code, subject, node, is_ghost);
            *work_left -= 60 * atoms.len() as i64;
            atoms.into()
        };
        self.pools.entry(key).or_insert_with(make).clone()
    }

    /// Runs `inside` with the hole open, after `first` has been applied.
    fn opened<T>(
        &mut self,
        hole: &Hole,
        first: &[Change],
        inside: impl FnOnce(&mut Bench, &Filling, Vec<u32>) -> T,
    ) -> Option<(T, Rc<[Atom]>, Rc<Terms>)> {
        let subject = self.bench.subject(hole.places()[0].member)?;
        let (key, atoms) =
            (self.scope_key(subject, hole.scope, hole.is_ghost), self.pool(subject, hole.scope, hole.is_ghost));
        let Bench { code, work_left, .. } = &mut self.bench;
        let make = || {
            let terms = Terms::new(&code.world, &atoms, &hole.ty);
            *work_left -= terms.len() as i64 / 6;
            Rc::new(terms)
        };
        let terms = self.terms.entry((key, hole.ty.clone())).or_insert_with(make).clone();
        let original = hole
            .original
            .as_ref()
            .and_then(|text| self.bench.code.add_expr(subject.routine, hole.scope, &text.text, &hole.ty))
            .map(|(id, _)| id);
        let all = terms.plain.iter().chain(terms.extended.iter().filter(|_| original.is_some()));
        let live: Vec<u32> = all.copied().filter(|&term| self.costs.contains(&terms.cost(term))).collect();
        let template = hole.filled(&Text::atom("*")).changes;
        let excused = self.bench.guarded_loop(&template[0]);
        let (known, changes) = (
            self.bench.code.size().0,
            if hole.existing.is_some() { first.to_vec() } else { [first, &template].concat() },
        );
        let result = self.bench.with(&changes, |bench| {
            let id = match hole.existing {
                Some(node) => *bench.code.routine(subject.routine)?.expr_at.get(&node)?,
                None => (known..bench.code.size().0)
                    .map(|index| ExprId(index as u32))
                    .find(|&id| matches!(bench.code.op(id), Op::Any(_)))?,
            };
            bench.excused = bench.excused.or(excused);
            let patch = bench.code.blank(subject.routine, id)?;
            let result = inside(bench, &Filling { terms: &terms, atoms: &atoms, original }, live);
            bench.code.undo(patch);
            Some(result)
        });
        Some((result??, atoms, terms))
    }

    fn fill(&mut self, hole: &Hole) {
        self.fill_after(hole, None);
    }

    fn fill_after(&mut self, hole: &Hole, first: Option<&Candidate>) {
        let sift = |bench: &mut Bench, filling: &Filling, live: Vec<u32>| {
            // A call of the member itself is evaluated on the faulty code, which only the smallest test can bear.
            let passed = filling.passing(bench, 0, live, false);
            let (recursive, mut live): (Vec<u32>, Vec<u32>) =
                passed.into_iter().partition(|&term| filling.terms.is_recursive(filling.atoms, term));
            let mut stable = 0;
            for turn in 1..bench.order.len() {
                let before = live.len();
                if before <= 3 || stable > 12 {
                    break;
                }
                live = filling.passing(bench, bench.order[turn], live, false);
                stable = if live.len() == before { stable + 1 } else { 0 };
            }
            [live, recursive].concat()
        };
        let Some((mut live, atoms, terms)) = self.opened(hole, first.map_or(&[], |first| &first.changes), sift) else {
            return;
        };
        // A constant condition deletes code or adds it, which other edits do more plainly.
        live.retain(|&term| hole.original.is_some() || !terms.is_constant(&atoms, term));
        live.order_by_key(|&term| (terms.cost(term), term));
        let (original, mut kept) = (hole.original.clone().unwrap_or(Text::atom("")), 0);
        let texts = live.iter().map(|&term| terms.text(&atoms, &original, term));
        for text in texts.take(TRIED) {
            let mut candidate = hole.filled(&text);
            if let Some(first) = first {
                candidate = paired(first, &candidate);
            }
            kept += usize::from(self.attempt(candidate));
            if kept == KEPT {
                break;
            }
        }
    }

    /// The share of a few failing tests that some values at the hole rescue, if any.
    fn rescued(&mut self, hole: &Hole) -> Option<f64> {
        let rescue = |bench: &mut Bench, filling: &Filling, live: Vec<u32>| {
            let failing = bench.cases.iter().filter(|case| case.fails).count();
            let sample: Vec<usize> = (0..failing.min(12)).step_by(failing.min(12).div_ceil(4)).collect();
            let rescued =
                sample.iter().take_while(|&&case| !filling.passing(bench, case, live.clone(), true).is_empty()).count();
            rescued as f64 / sample.len() as f64
        };
        self.opened(hole, &[], rescue).map(|(share, ..)| share).filter(|share| *share > 0.0)
    }

    /// One edit at all like places, and each of the best partial repairs with a second edit.
    fn pairs(&mut self, replacements: &[Hole]) {
        let (code, subject) = (&*self.bench.code, &self.bench.subjects[0]);
        let mut singles: Vec<Candidate> =
            subject.exprs.iter().flat_map(|expr| expressions::edits(code, subject, expr)).collect();
        let mut for_literals = Vec::new();
        for hole in replacements
            .iter()
            .filter(|hole| hole.original.as_ref().is_some_and(|text| text.text.parse::<f64>().is_ok()))
        {
            let Some(owner) = self.bench.subject(hole.places()[0].member) else { continue };
            let atoms = self.pool(owner, hole.scope, hole.is_ghost);
            let fitting = atoms.iter().filter(|atom| atom.ty == hole.ty && !atom.is_constant && atom.cost <= 4);
            for_literals.extend(fitting.take(24).map(|atom| hole.filled(&atom.text)));
        }
        singles.extend(for_literals.iter().cloned());
        let tried = [for_literals, everywhere(subject, &singles)].concat();
        self.phase(GUARDS, &tried, |search, candidate| {
            search.attempt(candidate.clone());
        });
        let mut halves = self.partial.clone();
        halves.order_by(|a, b| b.1.total_cmp(&a.1));
        let mut seen = FxHashSet::default();
        halves.retain(|(half, _)| half.changes.len() == 1 && seen.insert(half.places[0]));
        let (known, share) =
            (self.partial.len(), (PAIRS.0 / FIRST_HALVES as f64 / 2.0, PAIRS.0 / FIRST_HALVES as f64 / 8.0));
        let ran = self.ran.clone();
        for (first, _) in halves.iter().take(FIRST_HALVES) {
            // The first edit may let the failing tests reach code that they did not.
            self.ran = self
                .bench
                .with(&first.changes, |bench| reached(bench, 0..bench.cases.len().min(4), true))
                .unwrap_or_default();
            self.ran.extend(&ran);
            let seconds: Vec<Candidate> = self
                .small_edits()
                .into_iter()
                .filter(|second| second.changes.len() == 1 && second.places[0] != first.places[0])
                .collect();
            self.phase(share, &seconds, |search, second| {
                search.attempt(paired(first, second));
            });
            self.phase(share, replacements, |search, hole| search.fill_after(hole, Some(first)));
        }
        self.ran = ran;
        self.partial.truncate(known);
    }
}

fn paired(first: &Candidate, second: &Candidate) -> Candidate {
    let places =
        first.places.iter().take(if first.changes.len() == 1 { 1 } else { usize::MAX }).chain(&second.places[..1]);
    Candidate {
        changes: [&first.changes[..], &second.changes].concat(),
        places: places.copied().collect(),
        kind: "pair",
    }
}

/// The same replacement at each run of neighbouring places where it applies, the longest first.
fn everywhere(subject: &Subject, singles: &[Candidate]) -> Vec<Candidate> {
    const MAX_PLACES: usize = 8;
    let file = subject.program.file(subject.member.file);
    let mut alike: BTreeMap<(String, &str), BTreeMap<u32, &Candidate>> = BTreeMap::new();
    for candidate in singles.iter().filter(|candidate| candidate.places[0].member == subject.member.id) {
        let [change @ Change::Replace { text, .. }] = &candidate.changes[..] else { continue };
        let Some(span) = replaced_span(subject, change) else { continue };
        let old: String = file.tokens_in(span).iter().map(|token| file.text(token.span)).collect();
        alike.entry((old, text)).or_default().insert(span.start, candidate);
    }
    let mut all = Vec::new();
    for group in alike.into_values().map(|group| group.into_values().collect::<Vec<_>>()) {
        for window in (2..=group.len())
            .filter(|&size| size == group.len() || size <= MAX_PLACES)
            .flat_map(|size| group.windows(size))
        {
            let changes = window.iter().flat_map(|single| single.changes.clone()).collect();
            all.push((
                group.len() - window.len(),
                Candidate {
                    changes,
                    places: window.iter().map(|single| single.places[0]).collect(),
                    kind: "everywhere",
                },
            ));
        }
    }
    all.order_by_key(|(left_out, _)| *left_out);
    all.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Tries conditions under which a statement of the member seems to do harm, as guards around it.
pub fn guarded(suite: &mut Suite, roles: &Roles, harmful: &[(NodeId, Vec<String>)]) -> Vec<Repair> {
    let Suite { code, routine, tests, recipe, .. } = suite;
    let subjects = [Subject::new(&code.world, *routine)];
    let mut bench = Bench::new(code, *routine, &subjects, roles, tests);
    let mut found = Vec::new();
    for hole in subjects[0].blocks.iter().flat_map(|block| holes::guards(&subjects[0], block)) {
        for condition in harmful.iter().filter(|(node, _)| *node == hole.scope).flat_map(|(_, conditions)| conditions) {
            let candidate = hole.filled(&Text::atom(format!("!({condition})")));
            if !bench.cases.is_empty()
                && matches!(bench.with(&candidate.changes, Bench::judge), Some(Judgement::Complete))
            {
                found.push(candidate);
            }
        }
    }
    let classifier = traits::classifier(&bench, recipe);
    let mut repairs = traits::assess(&mut bench, &classifier, [found, Vec::new()], recipe, &[]);
    disputes::against_a_false_invariant(&mut repairs, tests, &subjects[0].member.decl);
    repairs
}
