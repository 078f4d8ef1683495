//! Checks a file's types, relations, params and `rank`.

use super::error::{Mistake, RuleError};
use super::limits;
use super::names::{Names, Sort};
use super::program::{Declaration, Param, Program, Rank, Relation, Type};
use super::source::Source;
use super::syntax::{self, Declared, Name};

pub fn declare(
    program: &mut Program,
    names: &mut Names,
    source: &Source,
    declarations: &[syntax::Declaration],
) -> Result<(), RuleError> {
    // Types go first, so that the order of declarations does not matter.
    for declaration in declarations.iter().filter(|declaration| matches!(declaration.kind, Declared::Type)) {
        let name = declaration.name;
        if built_in_type(name).is_some() {
            let error = source.error(Mistake::Name, name.span, format!("`{}` is a built-in type", name.text));
            return Err(error.help("remove this declaration"));
        }
        add_name(program, names, Sort::Type, name, program.types.len())?;
        program.types.push(name.text.to_owned());
    }
    for syntax::Declaration { name, comments, kind } in declarations {
        let declared = Declaration {
            name: name.text.to_owned(),
            full_name: name.text.to_owned(),
            file: names.current(),
            span: name.span,
            comments: *comments,
        };
        match kind {
            Declared::Type => {}
            Declared::Param(default) => {
                add_name(program, names, Sort::Param, *name, program.params.len())?;
                program.params.push(Param { declared, default: default.clone() });
            }
            Declared::Relation { columns, evidence } => {
                if program.relations.len() == limits::RELATIONS {
                    let message = format!("a technique may have at most {} relations", limits::RELATIONS);
                    return Err(source.error(Mistake::Limit, name.span, message).help("import fewer files"));
                }
                add_name(program, names, Sort::Relation, *name, program.relations.len())?;
                let columns = check_columns(program, names, source, columns)?;
                let evidence = evidence.map(str::to_owned);
                program.relations.push(Relation { declared, columns, evidence, rules: Vec::new(), reads: Vec::new() });
            }
        }
    }
    Ok(())
}

fn add_name(program: &Program, names: &mut Names, sort: Sort, name: Name, id: usize) -> Result<(), RuleError> {
    let here = names.current();
    let is_own = program.files[here].source.is_own;
    if let Some(earlier) = names.visible(here, sort, name.text).find(|earlier| earlier.is_own == is_own) {
        let (noun, text, file) = (sort.noun(), name.text, &program.files[earlier.file].source.name);
        let message = format!("the {noun} `{text}` is already declared in {file}");
        let error = program.files[here].source.error(Mistake::Name, name.span, message);
        return Err(if earlier.file == here {
            error.help("rename or remove one of them")
        } else {
            error.help(format!(
                "rename this one, or import that file with `as other` and write `other.{text}` for its own"
            ))
        });
    }
    names.add(sort, name.text, id, is_own);
    Ok(())
}

fn check_columns(
    program: &Program,
    names: &Names,
    source: &Source,
    written: &[(Name, Name)],
) -> Result<Vec<(String, Type)>, RuleError> {
    let mut columns: Vec<(String, Type)> = Vec::with_capacity(written.len());
    for (name, kind) in written {
        if columns.len() == limits::COLUMNS {
            let message = format!("a relation may have at most {} columns", limits::COLUMNS);
            return Err(source.error(Mistake::Limit, name.span, message).help("split it in two"));
        }
        if columns.iter().any(|(earlier, _)| earlier == name.text) {
            let message = format!("there is already a column `{}`", name.text);
            return Err(source.error(Mistake::Name, name.span, message).help("rename one of them"));
        }
        let kind = match built_in_type(*kind) {
            Some(kind) => kind,
            None => Type::Id(names.resolve(program, Sort::Type, *kind)?),
        };
        columns.push((name.text.to_owned(), kind));
    }
    Ok(columns)
}

fn built_in_type(name: Name) -> Option<Type> {
    match (name.alias, name.text) {
        (None, "Int") => Some(Type::Int),
        (None, "Float") => Some(Type::Float),
        (None, "Text") => Some(Type::Text),
        _ => None,
    }
}

pub fn rank(
    program: &Program,
    names: &Names,
    source: &Source,
    ranks: &[syntax::Rank],
) -> Result<Option<Rank>, RuleError> {
    let rank = match ranks {
        [] => return Ok(None),
        [rank] => rank,
        [_, second, ..] => {
            let error = source.error(Mistake::Ownership, second.relation.span, "a technique has only one `rank`");
            return Err(error.help("list all keys in the first: `rank Suspect by score desc, depth desc;`"));
        }
    };
    let relation = names.relation(program, rank.relation)?;
    let columns = || program.relations[relation].columns.iter().map(|(name, _)| name);
    let keys = rank.keys.iter().map(|(key, descending)| {
        let column = columns().position(|name| name == key.text).ok_or_else(|| {
            source
                .error(Mistake::Name, key.span, format!("`{}` has no column `{}`", rank.relation.text, key.text))
                .help(format!("it is declared as `{}`", program.signature(relation)))
                .suggest(key.text, columns())
        })?;
        Ok((column, *descending))
    });
    Ok(Some(Rank { relation, keys: keys.collect::<Result<_, _>>()? }))
}
