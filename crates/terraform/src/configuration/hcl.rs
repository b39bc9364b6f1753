//! Parses Terraform's native syntax into a tree.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Object, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Template;
use zonedrift_model::hcl_string;

use super::error::ParseError;
use super::outline::outline;
use super::tree::{ExpressionKind, Node};

pub fn parse(text: &str) -> Result<Node, ParseError> {
    let text = outline(text)?;
    // The parser's own message quotes the line, so only its number is kept.
    let body = hcl_edit::parser::parse_body(&text).map_err(|error| {
        let line = error.location().line();
        let too_deep = ["nesting depth", "chained"]
            .iter()
            .any(|why| error.message().contains(why));
        if too_deep {
            ParseError::TooDeep(line)
        } else {
            ParseError::Syntax(line)
        }
    })?;
    let source = Source {
        line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
    };
    Ok(Node {
        line: 1,
        kind: source.body(&body),
    })
}

struct Source {
    line_ends: Vec<usize>,
}

impl Source {
    fn line(&self, item: &impl Span) -> usize {
        let start = item.span().map_or(0, |span| span.start);
        1 + self.line_ends.partition_point(|&end| end < start)
    }

    fn body(&self, body: &Body) -> ExpressionKind {
        let field = |structure: &Structure| match structure {
            Structure::Attribute(attribute) => (
                attribute.key.as_str().to_owned(),
                self.expression(&attribute.value),
            ),
            Structure::Block(block) => {
                let line = self.line(block);
                // Valid blocks have at most two labels. Ignoring any more bounds the tree's depth.
                let labels = block.labels.iter().take(2).rev();
                let kind = labels.fold(self.body(&block.body), |kind, label| {
                    ExpressionKind::Map(vec![(label.as_str().to_owned(), Node { line, kind })])
                });
                (block.ident.as_str().to_owned(), Node { line, kind })
            }
        };
        ExpressionKind::Map(body.iter().map(field).collect())
    }

    fn expression(&self, expression: &Expression) -> Node {
        let kind = match expression {
            Expression::Null(_) => Some(ExpressionKind::Null),
            Expression::Variable(name) => Some(ExpressionKind::Reference {
                steps: vec![name.as_str().to_owned()],
                address: name.as_str().to_owned(),
            }),
            Expression::Traversal(traversal) => reference(traversal),
            Expression::Parenthesis(inner) => Some(self.expression(inner.inner()).kind),
            Expression::Object(object) => self.object(object),
            Expression::Array(items) => Some(ExpressionKind::List(
                items.iter().map(|item| self.expression(item)).collect(),
            )),
            other => literal(other).map(ExpressionKind::Text),
        };
        Node {
            line: self.line(expression),
            kind: kind.unwrap_or(ExpressionKind::Computed),
        }
    }

    fn object(&self, object: &Object) -> Option<ExpressionKind> {
        let entries = object.iter().map(|(key, value)| {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => literal(key)?,
            };
            Some((key, self.expression(value.expr())))
        });
        entries.collect::<Option<_>>().map(ExpressionKind::Map)
    }
}

fn literal(expression: &Expression) -> Option<String> {
    match expression {
        Expression::String(text) => Some(text.value().clone()),
        Expression::Number(number) => Some(number.value().to_string()),
        Expression::Bool(flag) => Some(flag.value().to_string()),
        Expression::HeredocTemplate(heredoc) => literal_template(&heredoc.template),
        _ => None,
    }
}

fn literal_template(template: &Template) -> Option<String> {
    template
        .iter()
        .map(|element| Some(element.as_literal()?.as_str()))
        .collect()
}

fn reference(traversal: &Traversal) -> Option<ExpressionKind> {
    let mut address = traversal.expr.as_variable()?.as_str().to_owned();
    let mut steps = vec![address.clone()];
    for operator in &traversal.operators {
        let (step, spelled) = match operator.value() {
            TraversalOperator::GetAttr(name) => {
                (name.as_str().to_owned(), format!(".{}", name.as_str()))
            }
            TraversalOperator::Index(Expression::String(key)) => (
                key.value().clone(),
                format!("[{}]", hcl_string(key.value())),
            ),
            TraversalOperator::Index(key) => {
                literal(key).map(|key| (key.clone(), format!("[{key}]")))?
            }
            TraversalOperator::LegacyIndex(index) => {
                (index.value().to_string(), format!("[{}]", index.value()))
            }
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => return None,
        };
        steps.push(step);
        address += &spelled;
    }
    Some(ExpressionKind::Reference { steps, address })
}
