//! Terraform's native syntax into a tree.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Object, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Template;

use super::error::ParseError;
use super::outline::outline;
use super::tree::{Kind, Node};

pub fn parse(text: &str) -> Result<Node, ParseError> {
    let text = outline(text)?;
    // The parser's own message quotes the line, so only its number is kept.
    let body = hcl_edit::parser::parse_body(&text).map_err(|error| {
        let line = error.location().line();
        let too_deep = ["nesting depth", "chained"].iter().any(|why| error.message().contains(why));
        if too_deep { ParseError::TooDeep(line) } else { ParseError::Syntax(line) }
    })?;
    let source = Source { line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    Ok(Node { line: 1, kind: source.body(&body) })
}

struct Source {
    line_ends: Vec<usize>,
}

impl Source {
    fn line(&self, item: &impl Span) -> usize {
        let start = item.span().map_or(0, |span| span.start);
        1 + self.line_ends.partition_point(|&end| end < start)
    }

    fn body(&self, body: &Body) -> Kind {
        let member = |structure: &Structure| match structure {
            Structure::Attribute(attribute) => {
                (attribute.key.as_str().to_owned(), self.expression(&attribute.value))
            }
            Structure::Block(block) => {
                let line = self.line(block);
                // No block has more than two labels, and each one deepens the tree.
                let labels = block.labels.iter().take(2).rev();
                let kind = labels.fold(self.body(&block.body), |kind, label| {
                    Kind::Map(vec![(label.as_str().to_owned(), Node { line, kind })])
                });
                (block.ident.as_str().to_owned(), Node { line, kind })
            }
        };
        Kind::Map(body.iter().map(member).collect())
    }

    fn expression(&self, expression: &Expression) -> Node {
        let kind = match expression {
            Expression::Null(_) => Some(Kind::Null),
            Expression::Variable(name) => Some(Kind::Reference(vec![name.as_str().to_owned()])),
            Expression::Traversal(traversal) => steps(traversal).map(Kind::Reference),
            Expression::Parenthesis(inner) => Some(self.expression(inner.inner()).kind),
            Expression::Object(object) => self.object(object),
            Expression::Array(items) => {
                Some(Kind::List(items.iter().map(|item| self.expression(item)).collect()))
            }
            other => literal(other).map(Kind::Text),
        };
        Node { line: self.line(expression), kind: kind.unwrap_or(Kind::Computed) }
    }

    fn object(&self, object: &Object) -> Option<Kind> {
        let members = object.iter().map(|(key, value)| {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => literal(key)?,
            };
            Some((key, self.expression(value.expr())))
        });
        members.collect::<Option<_>>().map(Kind::Map)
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
    template.iter().map(|element| Some(element.as_literal()?.as_str())).collect()
}

fn steps(traversal: &Traversal) -> Option<Vec<String>> {
    let first = traversal.expr.as_variable().map(|name| name.as_str().to_owned());
    let rest = traversal.operators.iter().map(|operator| match operator.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
        TraversalOperator::Index(key) => literal(key),
        TraversalOperator::LegacyIndex(index) => Some(index.value().to_string()),
        TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => None,
    });
    std::iter::once(first).chain(rest).collect()
}
