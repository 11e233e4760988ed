<?xml version="1.0" encoding="UTF-8"?>
<akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0"><act name="monovigente">
<meta><identification><FRBRWork>
<FRBRalias name="urn:nir" value="urn:nir:stato:legge:2015-09-14;9003"/><FRBRalias name="eli" value="eli/id/2015/09/14/DEMO9003/ORIGINAL"/>
</FRBRWork><FRBRExpression><FRBRdate date="2015-10-01"/></FRBRExpression></identification>
<publication date="2015-09-14"/><lifecycle></lifecycle><references></references></meta>
<preface><p><docType>LEGGE</docType> <docDate date="2015-09-14">2015-09-14</docDate>
<docNumber>9003</docNumber> <docTitle>ATTO INVENTATO. Semplificazione del servizio dei fari.</docTitle></p>
<p><authorialNote><p>Entrata in vigore del provvedimento: 01/10/2015</p></authorialNote></p></preface>
<preamble><formula><p>PROMULGA la seguente legge:</p></formula></preamble>
<body>
<article eId="art_0"><num>Art. 1.</num><heading>Fari automatici</heading><paragraph><num>1.</num><content><p>L'<ref href="/akn/it/act/legge/stato/2001-02-03/9001/!main#art_3">articolo 3 della legge 3 febbraio 2001, n. 9001</ref> cessa di applicarsi.</p></content></paragraph></article></body><attachments></attachments></act></akomaNtoso>
