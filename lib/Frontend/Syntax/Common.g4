// The declarations, types and expressions that all languages share.

parser grammar Common;

importDecl : 'import' (STRING | '<' NAME '>') ';';
constDecl : 'const' NAME (':' type)? '=' expr ';';
typeDecl : 'type' NAME '=' type ';';
fnDecl : 'fn' NAME fields (':' type)? '=' expr ';';
letDecl : 'let' NAME parameters? '=' expr ';';

eventDecl : 'event' signature (',' signature)* ('at' endpoint)? ';';
messageDecl
  : 'message' signature (',' signature)* ':' endpoint '->' endpoint ';';
signature : NAME fields?;
endpoint : NAME ('[' expr ']')?;

peerDecl : 'peer' peer (',' peer)* ';';
peer : NAME ('[' type ']')?;

signalDecl : 'signal' signal (',' signal)* ';';
signal : NAME fields? (':' type)? ('=' expr)?;

fields : '(' (field (',' field)*)? ')';
field : NAME ':' type;
forAll : 'forall' field (',' field)*;
parameters : '(' (parameter (',' parameter)*)? ')';
parameter : NAME (':' type)?;

type
  : enumType
  | opaqueType
  | recordType
  | arithmetic ('..' arithmetic | '<' type (',' type)? '>')?
  ;
enumType : 'enum' '{' NAME (',' NAME?)* '}';
opaqueType : 'opaque' arithmetic;
recordType : RECORD field (',' field?)* '}';

// A bound or a size has no comparison, which could take a type's '>'.
arithmetic : number (arithmeticInfix number)*;
number : minus* (reference | INTEGER | parenthesized) suffix*;
minus : '-';
arithmeticInfix : '+' | '-' | '*' | '/' | '%';

// Operators are flat here; Syntax.cpp gives them their precedence.
expr : operand (infix operand)*;
label : operand;
operand : prefix* primary suffix*;

infix
  : '=>' | '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' '='? | 'in' | '!' 'in'
  | '..' | '+' | '-' | '*' | '/' | '%' | '?' expr ':'
  ;
prefix : '!' | '-' | ('forall' | 'exists') NAME 'in' expr ':';

primary
  : reference | INTEGER | STRING | latest | parenthesized | listLiteral
  | setLiteral | recordLiteral
  ;
reference : NAME;
latest : '$' NAME;
parenthesized : '(' expr ')';
listLiteral : '[' (argument ((',' argument)* | comprehension))? ']';
setLiteral : '{' (argument ((',' argument)* | comprehension))? '}';
recordLiteral : RECORD argument (',' argument)* '}';
comprehension : 'for' NAME 'in' expr ('if' expr)?;

suffix : call | subscript | member | prime | construct | update;
call : arguments;
subscript : '[' expr ']';
member : '.' NAME;
prime : '\'';
construct : recordLiteral;
update : 'with' recordLiteral;

arguments : '(' (argument (',' argument)*)? ')';
argument : expr (':' expr)?;
